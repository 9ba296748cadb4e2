"""What a back end is to its users, beyond its ports."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace

from feedweir.ports import Context
from feedweir.store import config, hosts


class Backend(ABC):
    has_own_bus: bool
    """Whether events go out without anyone running `feedweir run`."""

    config_age: float
    """Seconds for which the stored settings and rules are taken as they were."""

    def __init__(self, location: str, base: Context, environment: Mapping[str, str]) -> None:
        self.location = location
        self.environment = environment
        self.base = self._current = base  # without the stored settings
        self._expires = 0.0

    def context(self) -> Context:
        """With the rules for hosts, and the stored settings on top of the environment's."""
        base = self.base
        if not 0 < self._expires - base.clock.time() <= self.config_age:  # the clock may also have gone back
            settings = base.settings.given(config.read(base.table))
            self._current = replace(base, settings=settings, rules=hosts.rules(base.table))
            self._expires = base.clock.time() + self.config_age
        return self._current

    def reload(self) -> None:
        self._expires = 0.0

    def close(self) -> None:
        self.base.web.close()
        self.base.tracer.close()

    @abstractmethod
    def is_polling(self) -> bool:
        """Whether anything is dispatching and working."""

    @abstractmethod
    def serve(self, stopping: Callable[[], bool]) -> None:
        """See that jobs run until told to stop."""

    @abstractmethod
    def drain(self, stopping: Callable[[], bool]) -> None:
        """See that the messages now on the queue are dealt with."""
