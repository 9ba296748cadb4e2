"""The names of a deployment's AWS resources. The CDK construct writes them; the functions and the CLI read them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urljoin

from feedweir.errors import InvalidInput
from feedweir.model.jobs import Lane
from feedweir.ports import Index

ENVIRONMENT_VARIABLE = "FEEDWEIR_RESOURCES"


@dataclass(frozen=True, slots=True)
class Resources:
    name: str
    table: str
    bucket: str
    bus: str
    secrets_prefix: str
    queues: Mapping[Lane, str]  # Their URLs.
    dead_letters: Mapping[Lane, str]
    secrets_key: str | None = None  # The ARN of the customer's KMS key, if there is one.

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read what the construct wrote. Unknown keys and lanes are ignored, so an older CLI can use a newer stack."""
        try:
            found = json.loads(text)
            base = dict(found["queues"]).get(Lane.POLL, "")
            return cls(
                name=found["name"],
                table=found["table"],
                bucket=found["bucket"],
                bus=found["bus"],
                secrets_prefix=found["secrets_prefix"],
                secrets_key=found.get("secrets_key"),
                queues=_resolve_urls(found["queues"], base),
                dead_letters=_resolve_urls(found["dead_letters"], base),
            )
        except KeyError as error:
            raise InvalidInput(f"the stack's list of resources lacks {error}; deploy it again") from error
        except (ValueError, TypeError) as error:
            raise InvalidInput(f"the stack's list of resources is unreadable ({error}); deploy it again") from error


def index_name(index: Index) -> str:
    """Return the index's name in DynamoDB, which wants at least three characters."""
    return f"by-{index}"


def _resolve_urls(urls: Mapping[str, str], base: str) -> dict[Lane, str]:
    """Return each lane's queue URL. A bare queue name is resolved against the URL `base`."""
    return {lane: urljoin(base, urls[lane]) for lane in Lane if lane in urls}
