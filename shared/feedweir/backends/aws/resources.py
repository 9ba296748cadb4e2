"""What a deployment consists of. The CDK construct writes this; the functions and the CLI read it."""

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
    queues: Mapping[Lane, str]  # URLs
    dead_letters: Mapping[Lane, str]

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Unknown keys and lanes are passed over, so that an older CLI can work with a newer stack."""
        try:
            found = json.loads(text)
            base = dict(found["queues"]).get(Lane.POLL, "")
            return cls(
                name=found["name"],
                table=found["table"],
                bucket=found["bucket"],
                bus=found["bus"],
                secrets_prefix=found["secrets_prefix"],
                queues=_by_lane(found["queues"], base),
                dead_letters=_by_lane(found["dead_letters"], base),
            )
        except KeyError as error:
            raise InvalidInput(f"the stack's list of resources lacks {error}; deploy it again") from error
        except (ValueError, TypeError) as error:
            raise InvalidInput(f"the stack's list of resources is unreadable ({error}); deploy it again") from error


def index_name(index: Index) -> str:
    """DynamoDB wants at least three characters."""
    return f"by-{index}"


def _by_lane(urls: Mapping[str, str], base: str) -> dict[Lane, str]:
    """A bare name is that of a queue beside the one at `base`."""
    return {lane: urljoin(base, urls[lane]) for lane in Lane if lane in urls}
