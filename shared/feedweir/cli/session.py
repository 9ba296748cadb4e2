"""The `command` decorator, and the session that it gives a command: a client, an output and a way to fail."""

import functools
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

import feedweir
from feedweir import url_tokens
from feedweir.cli.output import Output, aside, note, print_traceback, start_logging
from feedweir.cli.stores import StoreNeed, is_meant_for_a_store, need_of
from feedweir.cli.streams import describe_lack_of_room
from feedweir.errors import FeedweirError, InvalidInput, NotFound

if TYPE_CHECKING:
    from feedweir.client import Client


COMMANDS: list[click.Command] = []  # `command` and `group` add the top-level commands to it.
_JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print only JSON on stdout, one object a line.")
_TENANT = click.Option(["--tenant", "tenant_id"], metavar="ID", help="Look for the feed among this tenant's.")
# A command's help ends by explaining each of these placeholders that it uses.
_PLACEHOLDERS = {
    "FEED": "A FEED is a feed's id, a unique prefix of its id, or its address. --tenant says whose it is.",
    "TIME": "A TIME is a date, an RFC 3339 time, or an age such as 2h or 3d.",
}


class Session:
    """One run of a command. The client is opened when it is first used."""

    def __init__(self, store: str | None, stack: str | None, as_json: bool, need: StoreNeed) -> None:
        self._store, self._stack, self._need = store, stack, need
        self._scratch = ExitStack()
        self.open_client = functools.partial(feedweir.open, store, stack=stack)
        self.out = Output(as_json)
        self.failed = False
        self.missing_store: str | None = None  # It says why the client has only an empty stand-in for the store.
        self.tenant_id: str | None = None  # It is the command's --tenant.

    @cached_property
    def client(self) -> "Client":
        import tempfile

        from feedweir import wiring

        store, stack = wiring.named(self._store, self._stack)
        if stack or is_meant_for_a_store(wiring.folder_of(store)):
            return self.open_client()
        missing = f"there is no store at {wiring.folder_of(store)}"
        if self._need.may_make(is_default=not store):
            if store and self._need is StoreNeed.SERVICE:
                note(f"warning: {missing}, so a new one is made.")
            return self.open_client()
        self.missing_store = f'{missing}; check --store or FEEDWEIR_STORE, or make one with "feedweir add URL"'
        if self._need not in (StoreNeed.SETTINGS, StoreNeed.STATUS):
            raise NotFound(self.missing_store)
        if store and self._need is StoreNeed.SETTINGS:
            note(f"warning: {missing}, so this goes by an empty one.")
        return feedweir.open(self._scratch.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def writer(self) -> "Client":
        """The client, for a command that changes something. It first tells the user which store or stack that is."""
        aside(f"Using {self.client.location}")
        return self.client

    @property
    def is_on_stack(self) -> bool:
        from feedweir import wiring

        _, stack = wiring.named(self._store, self._stack)
        return bool(stack)

    def feed(self, name: str) -> str:
        """Return a name for the client that means the feed of --tenant, if that was given."""
        return name if self.tenant_id is None else self.client.feeds.id_of(name, tenant_id=self.tenant_id)

    def fail(self, message: str, /, **result: object) -> None:
        """Report that part of the work failed. The command carries on, and exits 1 at the end."""
        self.failed = True
        note(message, error=True)
        if self.out.as_json:
            with suppress(OSError):  # The failure may be that stdout cannot be written.
                self.out.json(url_tokens.map_strings({**result, "error": message}, url_tokens.mask_text))

    def close(self) -> None:
        with self._scratch:
            if "client" in vars(self):
                self.client.close()


class _Command(click.Command):
    """A command that builds some options only when it is chosen, so that listing commands imports no settings."""

    more_options: Callable[[], list[click.Option]]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        self.params += self.more_options()
        self.more_options = list
        return super().get_params(ctx)


def command(
    name: str | None = None, group: click.Group | None = None, more_options: Callable[[], list[click.Option]] = list
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes a Session. It is added to `group`, or else to the top level.

    A command with a FEED parameter gets `--tenant`, unless it has its own, and the function gets that tenant's feed.
    One that takes a list of feeds calls `Session.feed` for each, so that it can go on after a failure.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, **arguments: Any) -> None:
            _run_command(lambda session: function(session, **_with_tenants_feed(session, made, arguments)), as_json)

        made = click.command(name, cls=_Command)(run)
        takes_feed = any("FEED" in (parameter.metavar or "") for parameter in made.params)
        if takes_feed and not any("--tenant" in parameter.opts for parameter in made.params):
            made.params.append(_TENANT)
        made.more_options = lambda: [*more_options(), _JSON]
        metavars = " ".join(parameter.metavar or "" for parameter in made.params)
        made.epilog = " ".join(text for word, text in _PLACEHOLDERS.items() if word in metavars) or None
        if group:
            group.add_command(made)
        else:
            COMMANDS.append(made)
        return made

    return decorate


def _with_tenants_feed(session: Session, chosen: click.Command, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a command's arguments, with each FEED looked up among the feeds of --tenant."""
    is_only_for_naming = _TENANT in chosen.params
    session.tenant_id = arguments.pop("tenant_id") if is_only_for_naming else arguments.get("tenant_id")
    names = [str(each.name) for each in chosen.params if "FEED" in (each.metavar or "") and arguments[str(each.name)]]
    if is_only_for_naming and session.tenant_id is not None and not names:
        raise click.UsageError("--tenant says whose feed is meant, so name a feed too.")
    return arguments | {name: session.feed(arguments[name]) for name in names if isinstance(arguments[name], str)}


def group(function: Callable[[], None]) -> click.Group:
    """Make a top-level group of commands, with the function's name and docstring."""
    made = click.group()(function)
    COMMANDS.append(made)
    return made


def _run_command(work: Callable[[Session], None], as_json: bool) -> None:
    """Run a command's work, and turn whatever it raises into a message and an exit status."""
    context = click.get_current_context()
    given = context.find_root().params  # These are the options that come before the command's name.
    session = Session(given["store"], given["stack"], as_json, need_of(context))
    start_logging(given["verbose"], as_json=given["log_json"])
    try:
        try:
            work(session)
        finally:
            session.close()
    except (click.ClickException, click.Abort):
        raise
    except KeyboardInterrupt:
        context.exit(130)
    except BrokenPipeError:  # `| head` has seen enough.
        pass
    except FeedweirError as problem:
        session.fail(str(problem))
        context.exit(2 if isinstance(problem, InvalidInput) else 1)
    except Exception as problem:
        if given["verbose"]:
            print_traceback(problem)
        hint = "" if given["verbose"] else " (--verbose shows where)"
        session.fail(describe_lack_of_room(problem) or f"unexpected {type(problem).__name__}: {problem}{hint}")
    context.exit(1 if session.failed else 0)
