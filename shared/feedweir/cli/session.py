"""What every command has: its store or stack, its output, and one way of failing."""

import functools
import os
import sys
import traceback
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import feedweir
from feedweir import tokens
from feedweir.cli.output import Output, harmless, note, start_logging
from feedweir.errors import FeedweirError, InvalidInput

if TYPE_CHECKING:
    from feedweir.client import Client


class Place(NamedTuple):
    store: str | None
    stack: str | None
    verbose: bool
    log_json: bool = False


class Session:
    def __init__(self, context: click.Context, as_json: bool) -> None:
        self._context = context
        self.out = Output(as_json)
        self.failed = False

    @cached_property
    def client(self) -> "Client":
        place: Place = self._context.obj
        return feedweir.open(place.store, stack=place.stack)

    @cached_property
    def writer(self) -> "Client":
        """The client, once the user has been told what is about to change."""
        note(f"Using {self.client.location}")
        return self.client

    def fail(self, message: str, /, **result: object) -> None:
        """Part of the work failed: say so, go on, and exit 1."""
        self.failed = True
        note(message, error=True)
        if self.out.as_json:
            self.out.json(tokens.in_strings({**result, "error": message}, tokens.masked))

    def close(self) -> None:
        if "client" in vars(self):
            self.client.close()


class _Command(click.Command):
    """It makes its last options only when it is chosen, so that listing the commands need not import the settings."""

    more_options: Callable[[], list[click.Option]]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        self.params += self.more_options()
        self.more_options = list
        return super().get_params(ctx)


def command(
    name: str | None = None, group: click.Group | None = None, more_options: Callable[[], list[click.Option]] = list
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes a Session."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, **arguments: Any) -> None:
            perform(lambda session: function(session, **arguments), as_json)

        made = click.command(name, cls=_Command)(run)
        as_json = click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, one object a line.")
        made.more_options = lambda: [*more_options(), as_json]
        if group:
            group.add_command(made)
        return made

    return decorate


def perform(work: Callable[[Session], None], as_json: bool) -> None:
    context = click.get_current_context()
    session = Session(context, as_json)
    start_logging(context.obj.verbose, as_json=context.obj.log_json)
    try:
        try:
            work(session)
        finally:
            session.close()
    except (click.ClickException, click.Abort):
        raise
    except KeyboardInterrupt:
        context.exit(130)
    except BrokenPipeError:  # `| head` has seen enough; keep Python from flushing to it again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except FeedweirError as problem:
        session.fail(str(problem))
        context.exit(2 if isinstance(problem, InvalidInput) else 1)
    except Exception as problem:
        if context.obj.verbose:
            click.echo(harmless(tokens.masked(traceback.format_exc())), err=True)
        hint = "" if context.obj.verbose else " (--verbose shows where)"
        session.fail(f"unexpected {type(problem).__name__}: {problem}{hint}")
    context.exit(int(session.failed))
