"""Which commands may make a store, so that a mistyped path fails and is not taken for an empty store."""

from enum import Enum, auto
from pathlib import Path

import click

_STORING_VERBS = {"add", "import", "seed", "set"}


class StoreNeed(Enum):
    """What a command needs of a store."""

    NEW_OR_EXISTING = auto()  # It has something to put in one.
    SETTINGS = auto()  # It only consults one, so an empty one will do.
    DEFAULT_OR_EXISTING = auto()  # Nobody can mistype the default store, and a newcomer may look at it first.
    EXISTING = auto()  # Cron may lack FEEDWEIR_STORE, and must not poll an empty default store for ever.

    def may_make(self, *, is_default: bool) -> bool:
        return self is StoreNeed.NEW_OR_EXISTING or (self is StoreNeed.DEFAULT_OR_EXISTING and is_default)


def need_of(context: click.Context) -> StoreNeed:
    """Say what the chosen command needs."""
    name, given = context.command.name, context.params
    verb = given["words"][0] if name == "config" and given["words"] else name
    if name == "discover" or given.get("dry_run"):
        return StoreNeed.SETTINGS
    if verb in _STORING_VERBS or (name == "run" and given["sources"]):
        return StoreNeed.NEW_OR_EXISTING
    return StoreNeed.EXISTING if name == "run" and given["once"] else StoreNeed.DEFAULT_OR_EXISTING


def is_meant_for_a_store(folder: Path) -> bool:
    """Say whether the folder holds a store, or is empty, as a new volume or a service's state folder is."""
    try:
        names = {path.name for path in folder.iterdir()}
    except FileNotFoundError:
        return False
    except OSError:  # Opening the store says what is wrong.
        return True
    return "feedweir.db" in names or names <= {"lost+found"}
