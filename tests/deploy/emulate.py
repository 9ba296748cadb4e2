"""`make emulate`: a stack on this machine to try `feedweir --stack` on, with no AWS account."""

import argparse
import fcntl
import shlex
import shutil
import signal
import sys

from tests.deploy.emulator import Emulator
from tests.deploy.tools import ROOT

FOLDER = ROOT / ".emulator"
READY = """
Ready. In another shell:

  . .emulator/env
  .venv/bin/feedweir add URL
  .venv/bin/feedweir events --follow

The functions log to .emulator/ministack.log. Ctrl-C stops the emulator, and its data is gone."""


def main():
    parser = argparse.ArgumentParser(prog="make emulate ARGS=", description=__doc__)
    parser.add_argument("--no-schedule", action="store_true", help="poll only on add, refetch and poll")
    parser.add_argument("--port", type=int, default=0, help="default: any that is free")
    parser.add_argument("-c", dest="context", action="append", default=[], metavar="NAME=VALUE", help="as for cdk")
    options = parser.parse_args()
    context = {"schedule": not options.no_schedule} | dict(pair.partition("=")[::2] for pair in options.context)

    # The emulator is in a process group of its own, so it stops only if we stop it.
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, _stop)
    FOLDER.mkdir(exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _serve(options.port, context)
        except BlockingIOError:
            sys.exit("An emulator is already running from this checkout.")
        except (AssertionError, OSError) as problem:
            sys.exit(f"Could not deploy to the emulator: {problem}")


def _stop(number, _):
    signal.signal(number, signal.SIG_IGN)  # a second one must not cut the tidying short
    sys.exit(0)


def _serve(port, context):
    print("Starting the emulator, then cdk bootstrap and cdk deploy", file=sys.stderr)
    script = FOLDER / "env"
    try:
        with Emulator(FOLDER, port) as emulator:
            stack = emulator.deploy(context.get("stack", "feedweir"), **context)
            exports = exports_for(stack)
            script.write_text(exports)
            print(exports, READY, sep="", flush=True)
            emulator.wait()
            sys.exit(f"The emulator ended: see {emulator.log}")
    finally:
        script.unlink(missing_ok=True)
        for name in ("tmp", "sam"):
            shutil.rmtree(FOLDER / name, ignore_errors=True)


def exports_for(stack):
    variables = stack.emulator.variables | {"FEEDWEIR_STACK": stack.name}
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
    return "unset AWS_PROFILE AWS_SESSION_TOKEN FEEDWEIR_STORE\n" + "".join(lines)


if __name__ == "__main__":
    main()
