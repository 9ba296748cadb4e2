"""The command line. A command makes one client call and formats the result.

Nothing here imports the client until a command runs, so that `--help` is quick.
"""

import io
import sys

import click

from feedweir import __version__
from feedweir.cli import (
    admin,
    archives,
    demo,
    directory,
    discovery,
    explain,
    extract,
    feeds,
    frontier,
    full_text,
    hosts,
    monitoring,
    outlets,
    push,
    reading,
    run,
    serve,
    webhooks,
)
from feedweir.cli.session import Place


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.option("--store", metavar="DIR", help="The embedded store's folder.  [env: FEEDWEIR_STORE]")
@click.option("--stack", metavar="NAME", help="A deployed stack.  [env: FEEDWEIR_STACK]")
@click.option("-v", "--verbose", is_flag=True, help="Log every poll, and the details of unexpected errors.")
@click.option("--log-json", is_flag=True, help="Log every poll, and all else, as JSON lines on stderr.")
@click.version_option(__version__, message="feedweir %(version)s")
@click.pass_context
def feedweir(context: click.Context, store: str | None, stack: str | None, verbose: bool, log_json: bool) -> None:
    """Feeds in, events out. Start with "feedweir demo".

    With neither --store nor --stack, commands use the store in your data folder.
    """
    context.obj = Place(store, stack, verbose, log_json)


for module in (
    demo,
    run,
    feeds,
    explain,
    discovery,
    directory,
    archives,
    push,
    frontier,
    full_text,
    extract,
    reading,
    hosts,
    webhooks,
    outlets,
    serve,
    monitoring,
    admin,
):
    for each in module.COMMANDS:
        feedweir.add_command(each)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # not every terminal has every script
    feedweir(prog_name="feedweir")
