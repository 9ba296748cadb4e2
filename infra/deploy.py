"""What `make deploy` runs: `cdk bootstrap`, `cdk deploy` and `feedweir doctor`, all on one account and region.

Usage: deploy.py CDK FEEDWEIR [the arguments of cdk deploy]. It needs only the standard library.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

# These options of `cdk deploy` say which account is meant, how to reach it, or what app to read.
SHARED_OPTIONS = {
    "--profile": (),
    "--region": (),
    "--context": ("-c",),
    "--app": ("-a",),
    "--output": ("-o",),
    "--plugin": ("-p",),
    "--proxy": (),
    "--ca-bundle-path": (),
    "--toolkit-stack-name": (),
}
# CDK ignores these when it is given a profile, but botocore would put them before the profile.
OVERRIDE_A_PROFILE = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_DEFAULT_PROFILE")

Options = Mapping[str, Sequence[str]]


def main(cdk: str, feedweir: str, *arguments: str) -> None:
    options = read_options(arguments)
    run([cdk, "bootstrap", *(f"{name}={value}" for name in SHARED_OPTIONS for value in options[name])])
    stacks = deploy(cdk, arguments, options)
    if not stacks:
        print("No stack was deployed, so the doctor has nothing to check.", file=sys.stderr)
    for stack, outputs in stacks.items():
        region = outputs["BusArn"].split(":")[3]
        print(f'Deployed {stack} in {region}. "feedweir --stack {stack} doctor" now checks it.', file=sys.stderr)
        run([feedweir, "--stack", stack, "doctor"], doctors_environment(options, region))


def read_options(arguments: Sequence[str]) -> Options:
    """Return the values of the options that matter here, by their long names."""
    parser = argparse.ArgumentParser(prog="make deploy", usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    for name, short in {**SHARED_OPTIONS, "--outputs-file": ("-O",)}.items():
        parser.add_argument(name, *short, dest=name, action="append", default=[])
    return vars(parser.parse_known_args(arguments)[0])


def deploy(cdk: str, arguments: Sequence[str], options: Options) -> dict[str, dict[str, str]]:
    """Deploy, and return the stacks' outputs. Only they tell the name and the region, which have many sources."""
    with TemporaryDirectory() as scratch:
        chosen = read_setting(options, "--outputs-file", "outputsFile")
        file = Path(chosen or Path(scratch, "outputs.json"))
        run([cdk, "deploy", *arguments, *([] if chosen else [f"--outputs-file={file}"])])
        stacks = json.loads(file.read_text()) if file.exists() else {}
    return {name: outputs for name, outputs in stacks.items() if "BusArn" in outputs}


def doctors_environment(options: Options, region: str) -> dict[str, str]:
    environment = {**os.environ, "AWS_REGION": region, "AWS_DEFAULT_REGION": region}
    if profile := read_setting(options, "--profile", "profile"):
        environment = {name: value for name, value in environment.items() if name not in OVERRIDE_A_PROFILE}
        environment["AWS_PROFILE"] = profile
    if options["--ca-bundle-path"]:
        environment["AWS_CA_BUNDLE"] = options["--ca-bundle-path"][-1]
    if options["--proxy"]:
        environment["HTTPS_PROXY"] = environment["https_proxy"] = options["--proxy"][-1]
    return environment


def read_setting(options: Options, option: str, key: str) -> str | None:
    """Find an option where the CDK CLI does: on the command line, in the environment, in cdk.json and ~/.cdk.json."""
    if options[option]:
        return options[option][-1]
    if value := os.environ.get("CDK_" + option.removeprefix("--").replace("-", "_").upper()):
        return value
    for file in (Path("cdk.json"), Path.home() / ".cdk.json"):
        if file.exists() and (value := json.loads(file.read_text()).get(key)):
            return str(value)
    return None


def run(command: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
    if status := subprocess.run(command, env=environment, check=False).returncode:
        sys.exit(status)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
