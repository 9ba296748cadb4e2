"""The seams at which features join the core, each a kind of line in the registry. `wiring/registry.py` has the lines.

A line names its code and does not import it, so a feature that nobody uses is never loaded.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from enum import Enum, auto
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

from feedweir.model.jobs import Again, Done, Job, Lane, Ticket

if TYPE_CHECKING:
    from feedweir.entries.hooks import EntryHooks
    from feedweir.identity.matching import MatchOptions, Pairs
    from feedweir.identity.signals import Signals
    from feedweir.jobs.followers import Follower
    from feedweir.model.documents import Document
    from feedweir.model.web import Response
    from feedweir.poll.rules import Rule
    from feedweir.poll.source import Source
    from feedweir.ports import Context
    from feedweir.settings import Settings
    from feedweir.store.entries import StoredEntry
    from feedweir.store.feeds import StoredFeed

T = TypeVar("T")


@dataclass(frozen=True)
class Lazy(Generic[T]):
    """An object that is imported when it is first needed."""

    name: str  # It is written as "package.module:attribute".

    @property
    def module(self) -> str:
        return self.name.partition(":")[0]

    def load(self) -> T:
        return cast(T, getattr(self._imported, self.name.partition(":")[2]))

    @cached_property
    def _imported(self) -> ModuleType:
        return import_module(self.module)


@dataclass(frozen=True)
class Line:
    """A line of the registry. Its name is unique among the lines of its type."""

    name: str

    def runs_in(self, lane: Lane, field: str) -> bool:
        """Say whether that lane's workers may load the code that the field names. Lambda bundles follow from this."""
        return True


L = TypeVar("L", bound=Line)


class Registry:
    """All the registered lines, looked up by type and name."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.lines = tuple(lines)
        self._by_type: dict[type, dict[str, Line]] = {}
        for line in self.lines:
            for kind in type(line).__mro__:
                self._by_type.setdefault(kind, {})[line.name] = line

    def of(self, kind: type[L]) -> Mapping[str, L]:
        """Return the lines of one type and its subtypes by name, in the order in which they were registered."""
        return cast(Mapping[str, L], self._by_type.get(kind, {}))


class Once(Enum):
    """What `run --once` does with a kind of job."""

    FIRST = auto()  # It moves other jobs, so it runs before the round asks what is due.
    ONE_RUN = auto()  # The round's polls may start it, so it gets a run after them.
    TO_THE_END = auto()  # It is like ONE_RUN but runs until it is done, so the job must not recur for ever.
    IF_DUE = auto()  # It runs last, if it was due when the round began.
    CATCH_UP = auto()  # A follower reads to the end of the log, both during the round and after it.


@dataclass(frozen=True)
class Recurring:
    """How a recurring job is started, which happens before a feed first stores anything."""

    key: str | None  # None gives each feed a job of its own.
    after: timedelta = timedelta(0)
    setting: str | None = None  # The job starts only while this setting is on, and is woken when it changes.
    when: Callable[["Settings"], object] | None = None  # It is like `setting`, for a condition on several settings.
    follows_deletes: bool = False  # It is also woken by a purge and by `feedweir prune`, which log no events.

    def is_on(self, settings: "Settings") -> bool:
        if self.setting and not getattr(settings, self.setting):
            return False
        return self.when is None or bool(self.when(settings))


@dataclass(frozen=True)
class JobKind(Line):
    """A kind of background job. The core dispatches it, keeps it to its host's budget, fences it and retries it."""

    lane: Lane
    run: Lazy[Callable[["Context", Job], Again | Done]]
    once: Once = Once.IF_DUE
    recurring: Recurring | None = None
    # `run --once` calls this to do all of a key's work without time slices. It returns the new entries' uids.
    finish: Lazy[Callable[["Context", str, Callable[[], bool]], list[str]]] | None = None
    # A job that stores times of its own uses this to move them back when the clock has been put back.
    rewind: Lazy[Callable[["Context", str, timedelta], None]] | None = None

    def runs_in(self, lane: Lane, field: str) -> bool:
        return lane is {"run": self.lane, "rewind": Lane.CHORES}.get(field)


@dataclass(frozen=True)
class FollowerKind(JobKind):
    """A reader of the event log, and the job that runs it.

    It has one cursor, which is started for it. With `recurring=None` it has one for each of its `Follower.keys`.
    """

    _: KW_ONLY
    follower: Lazy[type["Follower"]]
    from_start: bool = False  # A new cursor begins at the start of the log, and not at its end.
    # While its settings are off it still runs, from `recurring.start_on_demand` until `Follower.is_needed` says no.
    on_demand: bool = False
    run: Lazy[Callable[["Context", Job], Again | Done]] = Lazy("feedweir.jobs.followers:run")
    once: Once = Once.CATCH_UP
    recurring: Recurring | None = Recurring("log")

    def is_on(self, settings: "Settings") -> bool:
        return self.recurring is None or self.recurring.is_on(settings)

    def runs_in(self, lane: Lane, field: str) -> bool:
        if field != "follower":
            return super().runs_in(lane, field)
        # Trimming is a chore, and has to ask a follower with many cursors where they are.
        return lane is self.lane or (lane is Lane.CHORES and self.recurring is None)


@dataclass(frozen=True)
class PollJob(Line):
    """The poll job. Unlike other jobs it commits itself, since a feed's state and its job share one record."""

    run: Lazy[Callable[["Context", Ticket, Lane, bool, float], object]]
    quarantine: Lazy[Callable[["Context", Ticket], None]]


class Parser(Protocol):
    def __call__(
        self, body: bytes, settings: "Settings", *, url: str | None, content_type: str | None, cut: bool
    ) -> "Document":
        """Parse a payload, or raise ParseError. `cut` says that the body is only the start of what the server had."""


@dataclass(frozen=True)
class SourceKind(Line):
    """A kind of thing that can be followed. A feed's `type` setting names one."""

    source: Lazy["Source"]
    parse: Lazy[Parser]  # It reads the payloads that entries are ingested from.
    lane: Lane = Lane.POLL
    interval: float | None = None  # Seconds between polls, unless the user has chosen. None learns the pace.
    recognises: Lazy[Callable[["Response"], bool]] | None = None  # It is asked about an address added with no type.
    # It pairs a document's items with those seen before.
    match: Lazy[Callable[[Sequence["Signals"], Sequence["Signals"], "MatchOptions"], "Pairs"]] = Lazy(
        "feedweir.identity.matching:pair"
    )

    def runs_in(self, lane: Lane, field: str) -> bool:
        return field != "source" or self.lane in (Lane.POLL, lane)


@dataclass(frozen=True)
class AfterPollRule(Line):
    """A rule by which a feature wakes jobs or changes a feed's pace after a poll."""

    rule: Lazy["Rule"]
    applies: Callable[["StoredFeed", "Settings"], object]


@dataclass(frozen=True)
class EntryFeature(Line):
    """Something that is fetched for an entry after it is announced, while the setting of this name is on."""

    hooks: Lazy["EntryHooks"]
    has_marked: Callable[["StoredEntry"], object]  # Such an entry is looked after even once the setting is off.


@dataclass(frozen=True)
class FeedListener(Line):
    """A callback for a feed that has been edited or removed, or is about to store something for the first time."""

    notify: Lazy[Callable[["Context", str], None]]
    applies: Callable[["Settings"], object]
