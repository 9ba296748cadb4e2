"""The wall between tenants: a client that offers only what `RULES` lists, and refuses everything else."""

from collections.abc import Mapping
from functools import partial
from operator import attrgetter
from typing import Any, Self

from feedweir.client.wall import account, delivery, entries, feeds, frontier
from feedweir.client.wall.rules import BoundTenant, Rule
from feedweir.errors import Forbidden

RULES: Mapping[str, Rule] = feeds.RULES | entries.RULES | delivery.RULES | frontier.RULES | account.RULES
_GROUPS = {name.partition(".")[0] for name in RULES if "." in name}


class _Group:
    """The methods whose names begin with a prefix, such as "feeds."."""

    def __init__(self, tenant: BoundTenant, prefix: str) -> None:
        self._tenant, self._prefix = tenant, prefix

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        name = self._prefix + attribute
        if name in _GROUPS:
            return _Group(self._tenant, f"{name}.")
        if name not in RULES:
            raise Forbidden("only the operator can do this")
        return partial(RULES[name].call, self._tenant, attrgetter(name)(self._tenant.operator))


class TenantClient(_Group):
    """A client that is bound to one tenant."""

    def __init__(self, tenant: BoundTenant) -> None:
        super().__init__(tenant, "")

    @property
    def public_url(self) -> str | None:
        return self._tenant.operator.public_url

    def close(self) -> None:
        """Do nothing, since the store belongs to the operator's client."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
