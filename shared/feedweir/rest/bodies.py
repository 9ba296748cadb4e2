"""The request bodies. These models check and describe their shape, and the client checks the values."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, field_validator

from feedweir.client import Login
from feedweir.delivery.format_seam import DeliveryFormat
from feedweir.errors import InvalidInput
from feedweir.settings import SPECS, Scope
from feedweir.wiring.registry import REGISTRY

_VALUE = {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean", "null")]}
Value = Annotated[Any, WithJsonSchema(_VALUE)]  # The client reads it, so its errors are those of the command line.


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Credentials(Body):
    """A feed's credentials, which are stored as a secret and never shown again."""

    basic: str | None = Field(None, description="USER:PASSWORD")
    bearer: str | None = None
    headers: dict[str, str] = {}

    @property
    def login(self) -> Login:
        return Login(**self.model_dump())


def _with_settings(schema: dict[str, Any]) -> None:
    per_feed = {name: spec for name, spec in SPECS.items() if spec.scope is Scope.FEED}
    schema["properties"] |= {name: {**_VALUE, "description": spec.help} for name, spec in per_feed.items()}
    schema["properties"]["scraper"]["anyOf"] = [*_VALUE["anyOf"], {"type": "object"}]
    schema["additionalProperties"] = False


class FeedBody(BaseModel):
    """A body about a feed. Any per-feed setting can be a member, either here or in `settings`."""

    model_config = ConfigDict(extra="allow", json_schema_extra=_with_settings)

    settings: dict[str, Value] = {}
    credentials: Credentials | None = None

    @property
    def all_settings(self) -> dict[str, object]:
        given = self.settings | (self.model_extra or {})
        for name, value in given.items():
            if name in SPECS and name != "scraper" and isinstance(value, dict | list):
                raise InvalidInput("expected text, a number, true, false or null", name)
        return given

    @property
    def login(self) -> Login | None:
        return self.credentials.login if self.credentials else None


class NewFeed(FeedBody):
    url: str
    tags: list[str] = []
    tenant_id: str | None = None
    check: bool = Field(True, description="Fetch the address first, and refuse one that leads to no feed.")


class FeedChanges(FeedBody):
    """What is left out stays as it is. A setting of null goes back to the store's; empty credentials remove them."""

    url: str | None = None
    tags: list[str] | None = None
    add_tags: list[str] = []
    remove_tags: list[str] = []
    paused: bool | None = None


_LABEL = "A few words that tell it from other webhooks."
_SCHEDULE = 'An interval such as "1h", or a time such as "08:00 Europe/Berlin".'


class WebhookBody(Body):
    @field_validator("include", mode="before", check_fields=False)
    @classmethod
    def _accept_one_value(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class NewWebhook(WebhookBody):
    url: str
    label: str | None = Field(None, description=_LABEL)
    format: str = Field("json", json_schema_extra={"enum": [*REGISTRY.of(DeliveryFormat)]})
    include: list[Literal["entry"]] = []
    types: list[str] = []
    feeds: list[str] = []
    tags: list[str] = []
    tenant_ids: list[str] = []
    watches: list[str] = []
    initial: bool = False
    per_story: bool = False
    no_duplicates: bool = False
    digest: str | None = Field(None, description=_SCHEDULE)
    headers: dict[str, str] = {}


class WebhookChanges(WebhookBody):
    """What is left out stays as it is. A list or the headers replace the old ones, so empty ones take them off."""

    url: str | None = None
    label: str | None = Field(None, description=f"{_LABEL} Null takes it off.")
    format: str | None = None
    include: list[Literal["entry"]] | None = None
    types: list[str] | None = None
    feeds: list[str] | None = None
    tags: list[str] | None = None
    tenant_ids: list[str] | None = None
    watches: list[str] | None = None
    initial: bool | None = None
    per_story: bool | None = None
    no_duplicates: bool | None = None
    digest: str | None = Field(None, description=f"{_SCHEDULE} With null, events are sent one by one again.")
    headers: dict[str, str] | None = None

    @property
    def changes(self) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True)
        taken_off = {"digest": "off", "label": ""}
        return given | {name: value for name, value in taken_off.items() if name in given and given[name] is None}


class NewOutlet(Body):
    tag: str | None = None
    feed: str | None = None
    watch: str | None = None
    tenant_id: str | None = None
    title: str | None = None


class NewBlock(Body):
    domain: str
    reason: str | None = None


class Redrive(Body):
    lane: str | None = Field(None, description="The lane to redrive. By default, every lane is.")


class NewValue(Body):
    value: str | bool | int | float
