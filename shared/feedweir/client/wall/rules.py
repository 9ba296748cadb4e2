"""A rule says how a tenant may call one method. An argument that its rule does not name is refused."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from feedweir.errors import FeedweirError, Forbidden, InvalidInput
from feedweir.feeds import identifiers
from feedweir.ports import Context, Table
from feedweir.wiring.backend import Backend

if TYPE_CHECKING:
    from feedweir.client import Client

_COMMAND_ADVICE = '; "feedweir '


@dataclass(frozen=True)
class BoundTenant:
    """The tenant that a client is bound to, and the operator's client, which does the work behind the wall."""

    id: str
    read_only: bool
    operator: "Client"
    backend: Backend

    @property
    def ctx(self) -> Context:
        return self.backend.context()

    @property
    def table(self) -> Table:
        return self.backend.base.table


Scope = Callable[[BoundTenant, Any], Any]
"""A function that takes a tenant's value, and returns the one that may cross the wall or raises."""


@contextmanager
def _without_command_advice() -> Iterator[None]:
    """Cut from an error the advice to run a command, which only the operator can."""
    try:
        yield
    except FeedweirError as error:
        error.args = (str(error).partition(_COMMAND_ADVICE)[0],)
        if isinstance(error, InvalidInput):
            error.reason = error.reason.partition(_COMMAND_ADVICE)[0]
        raise


@dataclass(frozen=True)
class Rule:
    """How a tenant may call one method. `reads` and `changes` make these."""

    is_change: bool
    free: frozenset[str]  # These arguments cannot reach another tenant, and are passed on as they are.
    scoped: Mapping[str, Scope]  # These go through their function, even when the caller left them out.
    instead: Callable[..., Any] | None  # It is called with the tenant and the arguments, in place of the method.
    shown: Scope | None  # The result goes through it.

    @_without_command_advice()
    def call(self, tenant: BoundTenant, method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if self.is_change and tenant.read_only:
            raise Forbidden("this access is read-only, so it can change nothing")
        signature = inspect.signature(method)
        bound = signature.bind(*args, **kwargs)
        for argument, value in bound.arguments.items():
            is_known = argument in self.free or argument in self.scoped
            if not is_known and value != signature.parameters[argument].default:
                raise Forbidden(f"{argument}: only the operator can give this")
        bound.apply_defaults()
        for argument, scope in self.scoped.items():
            bound.arguments[argument] = scope(tenant, bound.arguments[argument])
        if self.instead:
            result = self.instead(tenant, *bound.args, **bound.kwargs)
        else:
            result = method(*bound.args, **bound.kwargs)
        return self.shown(tenant, result) if self.shown else result


def reads(
    free: str = "", *, instead: Callable[..., Any] | None = None, shown: Scope | None = None, **scoped: Scope
) -> Rule:
    """Allow a method that changes nothing. `free` has the names of its free arguments, with spaces between."""
    return Rule(False, frozenset(free.split()), scoped, instead, shown)


def changes(
    free: str = "", *, instead: Callable[..., Any] | None = None, shown: Scope | None = None, **scoped: Scope
) -> Rule:
    """Allow a method that changes something, unless the client is read-only."""
    return Rule(True, frozenset(free.split()), scoped, instead, shown)


def as_owner(tenant: BoundTenant, _: object) -> str:
    """Scope the `tenant_id` of something new. What a tenant creates is its own, whatever it says."""
    return tenant.id


def as_filter(tenant: BoundTenant, tenant_id: str | None) -> str:
    """Scope a `tenant_id` that selects. The refusal is the same whether or not the other tenant exists."""
    if tenant_id and identifiers.checked_tenant(tenant_id) != tenant.id:
        raise Forbidden(f"tenant_id: this access is for {tenant.id!r} alone")
    return tenant.id
