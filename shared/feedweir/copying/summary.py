"""What a copy reports while it runs, and when it ends."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CopyProgress:
    """How far one step of a copy has come."""

    step: str
    done: int
    total: int | None  # It is None where counting would take as long as the step.


@dataclass(frozen=True, slots=True, kw_only=True)
class CopySummary:
    """The result of a copy. It counts what this run wrote, so a run that finds nothing left to do gives zeros."""

    source: str
    target: str
    feeds: int = 0
    entries: int = 0
    payloads: int = 0
    files: int = 0  # Media, exports and whatever else is stored beside the payloads.
    secrets: int = 0
    webhooks: int = 0
    settings: int = 0
    events: int = 0  # Those that a webhook or another reader of the log had yet to get.
    other_records: int = 0
    feeds_kept: int = 0  # The target has these already, or has changed or removed them since an earlier copy.
    warnings: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()  # Each says what was left out, and why.
