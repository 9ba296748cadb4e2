"""The real command, in a process of its own."""

import json
import os
import subprocess
import sys
import time

from tests.support.forking import run_forked


class Command:
    def __init__(self, folder):
        self.store = folder / "store"
        self.store.mkdir(parents=True, exist_ok=True)  # Most commands refuse a folder that does not exist.
        self.env = os.environ | {
            "FEEDWEIR_STORE": str(self.store),
            "FEEDWEIR_ALLOW_NETWORKS": "127.0.0.0/8",
            "FEEDWEIR_HOST_RPS": "1000",
            "FEEDWEIR_AUTODISCOVER": "off",  # a revival would look up the site that a sample feed names
        }

    def __call__(self, *args, status=0, stdin="", text=True):
        done = run_forked(args, self.env, stdin.encode(), text)
        assert "Traceback" not in str(done.stderr)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *args, status=0):
        return [json.loads(line) for line in self(*args, "--json", status=status).stdout.splitlines()]

    def start(self, *args, **streams):
        """In a new interpreter, whereas a call runs in a fork."""
        line = [sys.executable, "-m", "feedweir", *map(str, args)]
        return subprocess.Popen(line, env=self.env, text=True, **streams)


def eventually(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)
    return result
