"""The base class of the back ends, which holds the Context and says how jobs get run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import config, hosts

if TYPE_CHECKING:
    from feedweir.doctor.deployment import Deployment


class Backend(ABC):
    has_own_bus: bool
    """Whether events go out without anyone running `feedweir run`."""

    config_ttl: float
    """Seconds for which the stored settings and host rules are cached."""

    bulk_threads = 1
    """How many feeds an import writes at once. Threads help only where each write is a round trip."""

    def __init__(self, location: str, base: Context, environment: Mapping[str, str]) -> None:
        self.location = location
        self.environment = environment
        self.base = self._current = base  # `base` lacks the stored settings.
        self._expires = 0.0
        self._version: str | None = None

    def context(self) -> Context:
        """Return the Context with the host rules, and with the stored settings on top of the environment's."""
        if self._has_expired():
            self._load(*config.read_with_version(self.base.table))
        return self._current

    def fresh_context(self) -> Context:
        """Return the Context with every change that any process has made by now. If there is none, it is one read."""
        texts, version = config.read_with_version(self.base.table)
        if version != self._version or self._has_expired():
            self._load(texts, version)
        return self._current

    def _has_expired(self) -> bool:
        return not 0 < self._expires - self.base.clock.time() <= self.config_ttl  # The clock may also have gone back.

    def _load(self, texts: Mapping[str, str], version: str | None) -> None:
        base = self.base
        current = replace(base, settings=base.settings.given(texts), rules=hosts.read_rules(base.table))
        self._current, self._version, self._expires = current, version, base.clock.time() + self.config_ttl

    def reload(self) -> None:
        """Have the next `context` read the stored settings and host rules again."""
        self._expires = 0.0

    def close(self) -> None:
        self.base.web.close()
        self.base.tracer.close()

    @abstractmethod
    def is_polling(self) -> bool:
        """Say whether any process is dispatching and running jobs."""

    @abstractmethod
    def deployment(self) -> "Deployment":
        """Return the store or the stack as `feedweir doctor` examines it."""

    @abstractmethod
    def serve(self, stopping: Callable[[], bool]) -> None:
        """Keep jobs running until `stopping` returns true."""

    @abstractmethod
    def drain(self, stopping: Callable[[], bool]) -> None:
        """Make sure that the messages now on the queue get processed."""
