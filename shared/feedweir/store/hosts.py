"""The records of hosts: the operator's rules, each host's gate, and the list of throttled hosts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from feedweir.model.hosts import Block, Gate, HostRule, HostRules, Throttle
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import config, records

RULES, THROTTLED = "rules", "throttled"


def read_rules(table: Table) -> HostRules:
    found = list(table.query(RULES))
    hosts = [records.decode(HostRule, record) for record in found if record.key.sort.startswith("host#")]
    blocks = [records.decode(Block, record) for record in found if record.key.sort.startswith("block#")]
    return HostRules(
        {rule.domain: rule for rule in hosts},
        {block.domain: block for block in blocks},
        tuple(block.domain for block in blocks if "*" in block.domain),
    )


def read_block(table: Table, domain: str) -> Block | None:
    return records.read_value(table, Key(RULES, f"block#{domain}"), Block)


def put_rule(table: Table, rule: HostRule | Block) -> None:
    records.overwrite(table, _rule_key(rule), rule)
    config.renew_version(table)


def delete_rule(table: Table, rule: HostRule | Block) -> None:
    table.delete([record for record in table.get([_rule_key(rule)]) if record])
    config.renew_version(table)


@dataclass(frozen=True, slots=True)
class TableGates:
    """The Gates port on the table."""

    table: Table

    def read(self, host: str) -> Gate:
        return records.read_value(self.table, _gate_key(host), Gate) or Gate()

    def change(self, host: str, edit: Callable[[Gate], Gate | None]) -> Gate | None:
        gate: Gate | None = None

        def edited(record: Record) -> Record | None:
            nonlocal gate
            gate = edit(records.decode(Gate, record))
            return _with_gate(record, gate) if gate else None

        return gate if records.update(self.table, _gate_key(host), edited) else None

    def put_unless_overtaken(self, gates: Mapping[str, Gate]) -> None:
        """Store the gates in one batch, but for those that someone else has written since."""
        keys = [_gate_key(host) for host in gates]
        stored = [record or Record(key, {}) for key, record in zip(keys, self.table.get(keys), strict=True)]
        pairs = zip(stored, gates.values(), strict=True)
        self.table.put([_with_gate(old, gate) for old, gate in pairs if old.data.get("written", 0) <= gate.written])


def put_throttle(table: Table, host: str, throttle: Throttle, until: float) -> None:
    """Store a copy of a host's throttle for the dispatcher, which reads no gates."""
    records.overwrite(table, Key(THROTTLED, host), throttle, expires_at=int(until))


def read_throttles(table: Table, now: float) -> dict[str, Throttle]:
    listed = (record for record in table.query(THROTTLED) if (record.expires_at or 0) > now)
    return {record.key.sort: records.decode(Throttle, record) for record in listed}


def _with_gate(record: Record, gate: Gate) -> Record:
    last_use = max(gate.next_free, gate.throttle.paused_until if gate.throttle else 0, *gate.booked.values())
    return replace(record, data=records.encode(gate), expires_at=int(last_use) + DAY)


def _rule_key(rule: HostRule | Block) -> Key:
    return Key(RULES, f"{'block' if isinstance(rule, Block) else 'host'}#{rule.domain}")


def _gate_key(host: str) -> Key:
    return Key(f"host#{host}", "gate")
