"""The Queue port on SQLite, and its receiving end.

A received message is held for as long as the receiving process, its owner, lives. SQS has a visibility timeout instead,
which a restart would have to wait out.
"""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from feedweir.backends import clamp_delay
from feedweir.backends.embedded.database import Database
from feedweir.model.jobs import Lane
from feedweir.ports import MAX_DELAY, MAX_DELIVERIES, Clock, Message, QueueDepth

_READY = """
    SELECT id, body, receives + 1 FROM messages
    WHERE state = 'waiting' AND lane = ? AND ready_at <= ? ORDER BY ready_at, id LIMIT ?"""
_READY_LANES = f"""
    SELECT column1 FROM (VALUES {", ".join(f"('{lane}')" for lane in Lane)})
    WHERE EXISTS (SELECT 1 FROM messages WHERE state = 'waiting' AND lane = column1 AND ready_at <= ?)"""
_LISTED = "SELECT value FROM json_each(?)"
_HOLD = f"UPDATE messages SET state = 'held', owner = ?, receives = receives + 1 WHERE id IN ({_LISTED})"
_DEPTH = """
    SELECT total(state = 'waiting' AND ready_at <= ?), total(state = 'waiting' AND ready_at > ?),
           total(state = 'held'), total(state = 'dead')
    FROM messages WHERE state IN ('waiting', 'held', 'dead') AND lane = ?"""
_FAIL = f"""
    UPDATE messages SET state = CASE WHEN receives < {MAX_DELIVERIES} THEN 'waiting' ELSE 'dead' END, ready_at = ?"""
_RELEASE_ONE = f"{_FAIL} WHERE id = ? AND receives = ? AND state = 'held'"
_RELEASE_OWNED = f"{_FAIL} WHERE state = 'held' AND owner = ?"
_DEAD = "SELECT id, body FROM messages WHERE state = 'dead' AND lane = ? ORDER BY ready_at LIMIT ?"
_REDRIVE = "UPDATE messages SET state = 'waiting', receives = 0, ready_at = ?, body = ? WHERE id = ?"
_STRANDED = f"""
    SELECT id FROM messages
    WHERE state = 'waiting' AND lane IN ({", ".join(f"'{lane}'" for lane in Lane)}) AND ready_at > ?"""


class Delivery(NamedTuple):
    id: int
    body: str
    receives: int  # This counts the present delivery.


class SqliteQueue:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def send(self, lane: Lane, messages: Sequence[Message]) -> None:
        now = self._clock.time()
        rows = [(lane, now + clamp_delay(message), message.body) for message in messages]
        if rows:
            with self._database.transaction() as connection:
                connection.executemany("INSERT INTO messages (lane, ready_at, body) VALUES (?, ?, ?)", rows)

    def depth(self, lane: Lane) -> QueueDepth:
        now = self._clock.time()
        return QueueDepth(*map(int, self._database.read(_DEPTH, (now, now, lane))[0]))

    def dead_letters(self, lane: Lane, limit: int = 100) -> list[str]:
        return [body for _, body in self._database.read(_DEAD, (lane, max(limit, 0)))]

    def redrive(self, lane: Lane, limit: int | None = None, rewrite: Callable[[str], str] = str) -> int:
        with self._database.transaction() as connection:
            letters = connection.execute(_DEAD, (lane, -1 if limit is None else max(limit, 0))).fetchall()
            connection.executemany(_REDRIVE, [(self._clock.time(), rewrite(body), number) for number, body in letters])
        return len(letters)

    def ready_lanes(self) -> list[Lane]:
        return [Lane(lane) for (lane,) in self._database.read(_READY_LANES, (self._clock.time(),))]

    def receive(self, lane: Lane, limit: int, owner: str) -> list[Delivery]:
        """Hold for `owner` the messages that have been ready for longest, and return them."""
        now = self._clock.time()
        if limit <= 0 or not self._database.read(_READY, (lane, now, 1)):
            return []
        with self._database.transaction() as connection:
            deliveries = [Delivery(*row) for row in connection.execute(_READY, (lane, now, limit))]
            connection.execute(_HOLD, (owner, _ids_of(deliveries)))
        return deliveries

    def remove(self, lane: Lane, body: str) -> bool:
        """Take out the message with this body, unless a process holds it. Return whether it was there."""
        unheld = "DELETE FROM messages WHERE state IN ('waiting', 'dead') AND lane = ? AND body = ?"
        return self._database.write(unheld, (lane, body)) > 0

    def acknowledge(self, *deliveries: Delivery) -> None:
        self._database.write(f"DELETE FROM messages WHERE id IN ({_LISTED})", (_ids_of(deliveries),))

    def release(self, delivery: Delivery, delay: float) -> None:
        """Put back a message whose job failed. After its last delivery, it becomes a dead letter."""
        self._database.write(_RELEASE_ONE, (self._clock.time() + delay, delivery.id, delivery.receives))

    def reclaim(self, list_live_owners: Callable[[], set[str]]) -> int:
        """Release the messages that dead owners held, and return their number."""
        # The owners are read first, or one that started after the live ones were listed would be taken for dead.
        owners = {owner for (owner,) in self._database.read("SELECT DISTINCT owner FROM messages WHERE state = 'held'")}
        dead = owners - list_live_owners() if owners else owners
        return sum(self._database.write(_RELEASE_OWNED, (self._clock.time(), owner)) for owner in dead)

    def reset_stranded(self) -> None:
        """Make ready the messages that are due later than any delay allows, which means that the clock went back."""
        now = self._clock.time()
        if self._database.read(f"{_STRANDED} LIMIT 1", (now + 2 * MAX_DELAY,)):
            self._database.write(f"UPDATE messages SET ready_at = ? WHERE id IN ({_STRANDED})", (now, now + MAX_DELAY))


def _ids_of(deliveries: Sequence[Delivery]) -> str:
    return json.dumps([delivery.id for delivery in deliveries])
