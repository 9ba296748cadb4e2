"""The command line. A command makes one client call and formats the result.

Importing a module registers its commands. Nothing imports the client until a command runs, so that `--help` is quick.
"""

import click

from feedweir import __version__
from feedweir.cli import (  # noqa: F401
    config,
    copy,
    discovery,
    doctor,
    entries,
    events,
    feed_list,
    feeds,
    frontier,
    import_export,
    keys,
    mcp,
    monitoring,
    outlets_and_push,
    polling,
    previews,
    run,
    search,
    serve,
    show,
    stories,
    tenants,
    watches,
    webhooks,
)
from feedweir.cli.session import COMMANDS
from feedweir.cli.streams import guarded


@click.group(commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.option("--store", metavar="DIR", help="Use the embedded store in this folder.  [env: FEEDWEIR_STORE]")
@click.option(
    "--stack", metavar="NAME", help="Use this deployed stack, with your AWS credentials.  [env: FEEDWEIR_STACK]"
)
@click.option("-v", "--verbose", is_flag=True, help="Log every poll, and the details of unexpected errors.")
@click.option("--log-json", is_flag=True, help="Log every poll, and write all logs as JSON lines on stderr.")
@click.version_option(__version__, message="feedweir %(version)s")
def feedweir(**_: object) -> None:
    """Feeds in, events out. Start with "feedweir demo".

    With neither --store nor --stack, commands use the store in your data folder.
    """


def main() -> None:
    with guarded():
        feedweir(prog_name="feedweir")
