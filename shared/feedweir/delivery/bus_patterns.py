"""Turns a subscription's filters into an EventBridge pattern."""

from collections.abc import Sequence
from typing import Any

from feedweir.errors import InvalidInput
from feedweir.events import TYPES
from feedweir.model.event_log import SOURCE

# A condition on `detail` cannot see the type, so these types are known by a field that no new entry's event has.
_MARKER_FIELDS = {"EntryUpdated": "changed", "EntryRemoved": "reason"}


def event_pattern(
    *,
    tags: Sequence[str] | None,
    tenants: Sequence[str] | None,
    types: Sequence[str] | None,
    initial: bool,
    watches: Sequence[str] | None = None,
    deployment: str | None = None,
) -> dict[str, Any]:
    """Check a subscription's filters, and return the pattern that matches its events.

    On a bus that others may share, `deployment` keeps to the events that name it in their `resources`.
    """
    _check_list(tags, "tags", '["news"], or None for every feed')
    _check_list(tenants, "tenants", '["acme"], or None for every feed')
    _check_list(types, "types", '["EntryUpdated"], or None for NewEntry alone')
    _check_list(watches, "watches", '["advisories"], or None for every entry')
    chosen = list(dict.fromkeys(types or ["EntryReady" if watches else "NewEntry"]))
    for name in chosen:
        if name not in TYPES:
            raise InvalidInput(f"no type {name!r}; there are {', '.join(TYPES)}", "types")
    if watches and chosen != ["EntryReady"]:
        raise InvalidInput("only EntryReady names watches; leave `types` out, or subscribe twice", "watches")

    detail = {} if initial else _only_news(chosen)
    if watches:
        detail["watches"] = list(watches)
    if tags:
        detail["tags"] = list(tags)
    if tenants:
        detail["tenant_id"] = list(tenants)
    pattern = {"source": [SOURCE], "detail-type": chosen, "resources": deployment and [deployment], "detail": detail}
    return {name: value for name, value in pattern.items() if value}


def _only_news(types: Sequence[str]) -> dict[str, Sequence[object]]:
    """Return the conditions that keep out a feed's first entries, but not their edits, removals or other types."""
    if {"NewEntry", "EntryReady"}.isdisjoint(types):
        return {}
    if {"NewEntry", "EntryReady"}.issuperset(types):
        return {"initial": [False]}
    # An event that lacks a field matches no value of it. `exists` works only on a leaf, which a list of texts is.
    not_initial: dict[str, Sequence[object]] = {"initial": [False, {"exists": False}]}
    exempt = [{field: [{"exists": True}]} for name, field in _MARKER_FIELDS.items() if name in types]
    return {"$or": [not_initial, *exempt]} if exempt else not_initial


def _check_list(values: Sequence[str] | None, name: str, example: str) -> None:
    if values is None:
        return
    if isinstance(values, str) or not values or not all(isinstance(value, str) and value for value in values):
        raise InvalidInput(f"expected a list such as {example}; got {values!r}", name)
