"""Rules for hosts, and the gate that all workers share for each."""

from collections.abc import Callable
from dataclasses import replace

from feedweir.model.hosts import Block, Gate, HostRule, Rules, Throttle
from feedweir.model.time import DAY
from feedweir.ports import Key, Record, Table
from feedweir.store import records

RULES, THROTTLED = "rules", "throttled"


def rules(table: Table) -> Rules:
    found = list(table.query(RULES))
    hosts = [records.decode(HostRule, record) for record in found if record.key.sort.startswith("host#")]
    blocks = [records.decode(Block, record) for record in found if record.key.sort.startswith("block#")]
    return Rules(
        {rule.domain: rule for rule in hosts},
        {block.domain: block for block in blocks},
        tuple(block.domain for block in blocks if "*" in block.domain),
    )


def put_rule(table: Table, rule: HostRule | Block) -> None:
    records.update(table, _rule_key(rule), lambda record: replace(record, data=records.encode(rule)))


def delete_rule(table: Table, rule: HostRule | Block) -> None:
    table.delete([record for record in table.get([_rule_key(rule)]) if record])


def gate_of(table: Table, host: str) -> Gate:
    return records.value_at(table, _gate_key(host), Gate) or Gate()


def change_gate(table: Table, host: str, edit: Callable[[Gate], Gate | None]) -> Gate | None:
    """Gives what was written."""

    gate: Gate | None = None

    def edited(record: Record) -> Record | None:
        nonlocal gate
        if (gate := edit(records.decode(Gate, record))) is None:
            return None
        last_use = max(gate.next_free, gate.throttle.paused_until if gate.throttle else 0, *gate.booked.values())
        return replace(record, data=records.encode(gate), expires_at=int(last_use) + DAY)

    return gate if records.update(table, _gate_key(host), edited) else None


def list_as_throttled(table: Table, host: str, throttle: Throttle, until: float) -> None:
    """A copy for the dispatcher, which reads no gates."""
    data = records.encode(throttle)
    records.update(table, Key(THROTTLED, host), lambda record: replace(record, data=data, expires_at=int(until)))


def throttled(table: Table, now: float) -> dict[str, Throttle]:
    listed = (record for record in table.query(THROTTLED) if (record.expires_at or 0) > now)
    return {record.key.sort: records.decode(Throttle, record) for record in listed}


def _rule_key(rule: HostRule | Block) -> Key:
    return Key(RULES, f"{'block' if isinstance(rule, Block) else 'host'}#{rule.domain}")


def _gate_key(host: str) -> Key:
    return Key(f"host#{host}", "gate")
