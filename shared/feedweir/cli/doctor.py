"""`feedweir doctor`."""

import signal
from typing import TYPE_CHECKING

import click

from feedweir.cli.output import Output, aside, cell, note
from feedweir.cli.session import Session, command
from feedweir.errors import BackendError, InvalidInput, NotFound
from feedweir.model.time import parse_duration

if TYPE_CHECKING:
    from feedweir.doctor.values import DoctorStep

_OPEN_ADVICE = "Check --store or --stack. A stack also needs AWS_PROFILE, AWS_REGION and grant_cli's permissions."


@command()
@click.option(
    "--timeout", metavar="DURATION", help="Wait this long for each hop.  [default: 5m on a stack, 1m on a store]"
)
def doctor(session: Session, timeout: str | None) -> None:
    """Send one marked entry through every hop, and check versions, quotas and the schedule.

    It names the step that failed, says what to do, and exits 1. No subscriber sees the entry, and it is deleted
    afterwards.
    """
    from feedweir.doctor.values import DoctorStep

    seconds = None if timeout is None else _seconds(timeout)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The doctor then cleans up, as after Ctrl-C.
    try:
        steps = session.writer.doctor(timeout=seconds, on_step=lambda step: _print_step(session.out, step))
    except (BackendError, NotFound) as problem:
        steps = (DoctorStep("open", False, str(problem), _OPEN_ADVICE),)
        _print_step(session.out, steps[0])
    failed = [step.step for step in steps if not step.ok]
    session.failed = bool(failed)
    if failed:
        note(f"Failed: {', '.join(failed)}.")
    else:
        aside("Every step passed.")


def _seconds(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as problem:
        raise InvalidInput(str(problem), "timeout") from None


def _print_step(out: Output, step: "DoctorStep") -> None:
    if out.as_json:
        out.json(step)
        return
    verdict = click.style("ok", fg="green") if step.ok else click.style("FAILED", fg="red", bold=True)
    click.echo(f"{step.step:<10}{verdict}")
    for text in filter(None, (step.error, step.advice)):
        click.echo(f"{'':<10}{cell(text)}")
