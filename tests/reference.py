"""The manual's reference, made from the commands' help, the settings and the client. Run this to write it."""

import inspect
import tempfile
from collections import Counter
from pathlib import Path

import click

import feedweir
from feedweir.cli import feedweir as root
from feedweir.settings import SPECS

PAGE = Path(__file__).parents[1] / "docs/reference.md"
TEMPLATE = """\
<!-- `make docs` writes this page from the code. -->
# Reference

```sh
feedweir --stack news edit FEED --max-interval 2h --json
```

This page lists every [command](#commands), [setting](#settings) and [Python method](#python). Every command works on an
embedded store and on a stack. With neither option below, it uses the store in your data folder, which is
`~/.local/share/feedweir` on Linux. `--stack` uses your ordinary AWS credentials and `AWS_ENDPOINT_URL`.

{global_options}

{placeholders}

With `--json` after its arguments, a command prints only JSON on stdout, one [record](api.md#records) a line. Otherwise
it prints tables on a terminal and tab-separated lines in a pipe, with publishers' control characters replaced. Notes
and logs go to stderr.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | The work failed in whole or in part. With `--json`, each failure is a line with an `error` |
| 2 | Wrong usage |

## Commands

An option that several commands take with the same meaning is described once, under [shared options](#shared-options).

{commands}

### Shared options

{shared_options}

## Settings

```sh
feedweir edit FEED --max-items 500     # for one feed
feedweir config set max_items 500      # for the whole store
export FEEDWEIR_MAX_ITEMS=500          # for this process; the construct's `settings` do the same
```

A feed's own value wins, then the store's, then the environment's, and then the default. `feedweir config` shows each
value and where it came from. A daemon takes up a stored value at its next job, and a stack within a minute.

A setting's **scope** is the narrowest place where it can be given. Durations read `90s`, `15 min`, `2h` or `1 day`, and
sizes read `500KB` or `50 MB`, in powers of 1,024. A number may have commas between its thousands. As options,
{flags} take no value, and
`--no-media` and the like turn them off.

{settings}

## Python

These are the methods of [the client](api.md#the-python-api). Each has a docstring, which `help()` shows.

{methods}
"""


def table(header, rows):
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {line} |" for line in lines)


def one_line(text):
    return " ".join(text.replace("\b", "").split()).replace("<", "\\<").replace("*", "\\*")


def commands(command=root, path=()):
    """Each command that does something, with the words that name it."""
    group = getattr(command, "commands", None)
    if path and (group is None or command.invoke_without_command):
        yield " ".join(path), command
    for name in sorted(group or ()):
        yield from commands(group[name], (*path, name))


def is_setting(option):
    return option.name in SPECS and SPECS[option.name].help in option.help


def options_of(command):
    """Each option's spelling and help, without those that every command has."""
    context = click.Context(command)
    options = (each for each in command.get_params(context) if isinstance(each, click.Option))
    return [
        (each.get_help_record(context)[0], each.help + f" The default is {each.default}." * bool(each.show_default))
        for each in options
        if not is_setting(each) and not {"--json", "--help"} & set(each.opts)
    ]


def shared_options(found):
    """The commonest meaning of each spelling, if several commands have it."""
    uses = Counter(option for command in found for option in options_of(command))
    commonest = {}
    for (option, help), count in uses.most_common():
        if count > 1:
            commonest.setdefault(option, help)
    return sorted(commonest.items())


def describe(name, command, shared):
    context = click.Context(command)
    params = command.get_params(context)
    usage = " ".join([name, *(each.make_metavar(context) for each in params if isinstance(each, click.Argument))])
    text = one_line(command.help)
    also = [
        f"`{option.split(', ')[-1].split()[0]}`" for option, help in options_of(command) if (option, help) in shared
    ]
    if any(isinstance(each, click.Option) and is_setting(each) for each in params):
        also.append("every per-feed [setting](#settings)")
    if also:
        text += f" It takes {', '.join(also)}."
    own = [f"  - `{option}`: {one_line(help)}" for option, help in options_of(command) if (option, help) not in shared]
    return "\n".join([f"- **`{usage}`** {text}", *own])


def methods():
    with tempfile.TemporaryDirectory() as store, feedweir.open(store) as client:
        groups = {f"client.{name}": group for name, group in vars(client).items() if name[0] != "_"}
    for name, group in {"client": client, **groups}.items():
        names = (each for each, _ in inspect.getmembers(type(group), inspect.isfunction) if each[0] != "_")
        yield f"`{name}`", ", ".join(f"`{each}`" for each in names)


def render():
    found = dict(commands())
    shared = shared_options(found.values())
    add_options = found["add"].get_params(click.Context(found["add"]))
    return TEMPLATE.format(
        global_options=table(("Before the command", ""), [(f"`{name}`", one_line(h)) for name, h in options_of(root)]),
        placeholders=max((command.epilog or "" for command in found.values()), key=len),
        commands="\n".join(describe(name, command, shared) for name, command in found.items()),
        shared_options="\n".join(f"- `{option}`: {one_line(help)}" for option, help in shared),
        flags=", ".join(f"`{each.opts[0]}`" for each in add_options if each.secondary_opts and is_setting(each)),
        settings=table(
            ("Name", "Default", "Scope", "Meaning"),
            [
                (f"`{name}`", f"`{spec.default}`" if spec.default else "none", spec.scope.value, one_line(spec.help))
                for name, spec in SPECS.items()
            ],
        ),
        methods=table(("On", "Methods"), methods()),
    )


if __name__ == "__main__":
    PAGE.write_text(render())
