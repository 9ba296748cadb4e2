"""The settings that were stored with `config set`."""

from collections.abc import Mapping

from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import records

_KEY = Key("config", "settings")


def read(table: Table) -> Mapping[str, str]:
    return read_with_version(table)[0]


def read_with_version(table: Table) -> tuple[Mapping[str, str], str | None]:
    """Return the settings and their record's version, which changes with them and with the rules for hosts."""
    return records.read_versioned(table, _KEY, dict[str, str])


def renew_version(table: Table) -> None:
    """Show other processes that a rule for a host has changed, so that one read tells them whether to load again."""
    write(table, {})


def write(table: Table, changes: Mapping[str, str | None]) -> None:
    """Merge changes into the stored settings. A value of None removes that setting."""

    def merged(record: Record) -> Record:
        texts = {**record.data, **changes}
        return replace(record, data={name: text for name, text in texts.items() if text is not None})

    records.update(table, _KEY, merged)
