"""Which commands may make a store, so that a mistyped path fails and is not taken for an empty store."""

from enum import Enum, auto
from pathlib import Path

import click

_STORING_VERBS = {"add", "import", "seed", "set"}


class StoreNeed(Enum):
    """What a command needs of a store."""

    NEW_OR_EXISTING = auto()  # It has something to put in one.
    SERVICE = auto()  # It stays up, and is often started before the first feed is added.
    STATUS = auto()  # A monitor reads its answer, so a missing store is a problem in that.
    SETTINGS = auto()  # It only consults one, so an empty one will do.
    DEFAULT_OR_EXISTING = auto()  # Nobody can mistype the default store, and a newcomer may look at it first.
    EXISTING = auto()  # Cron may lack FEEDWEIR_STORE, and must not poll an empty default store for ever.

    def may_make(self, *, is_default: bool) -> bool:
        if self in (StoreNeed.DEFAULT_OR_EXISTING, StoreNeed.STATUS):
            return is_default
        return self in (StoreNeed.NEW_OR_EXISTING, StoreNeed.SERVICE)


def need_of(context: click.Context) -> StoreNeed:
    """Say what the chosen command needs."""
    name, given = context.command.name, context.params
    verb = given["words"][0] if name == "config" and given["words"] else name
    if name == "discover" or given.get("dry_run"):
        return StoreNeed.SETTINGS
    if verb in _STORING_VERBS or (name == "run" and given["sources"]):
        return StoreNeed.NEW_OR_EXISTING
    if name in ("run", "serve"):
        return StoreNeed.EXISTING if given.get("once") else StoreNeed.SERVICE
    return StoreNeed.STATUS if name == "status" else StoreNeed.DEFAULT_OR_EXISTING


def is_meant_for_a_store(folder: Path) -> bool:
    """Say whether the folder holds a store, or is empty, as a new volume or a service's state folder is."""
    try:
        names = {path.name for path in folder.iterdir()}
    except FileNotFoundError:
        return False
    except OSError:  # Opening the store says what is wrong.
        return True
    return "feedweir.db" in names or names <= {"lost+found"}
