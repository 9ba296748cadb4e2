"""Waiting for what another process does."""

import time


def eventually(look, what, patience=60):
    """Wait until `look` gives something true, and return that. `patience` only keeps a broken test from hanging."""
    deadline = time.monotonic() + patience
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return found
