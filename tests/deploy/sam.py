"""`make sam`: writes what `sam local invoke` needs to run a function against the stack of `make emulate`."""

import json
import re
import shlex
import shutil
import sys
from urllib.parse import urlsplit
from zipfile import ZipFile

from botocore.exceptions import BotoCoreError

from tests.deploy.emulate import FOLDER
from tests.deploy.emulator import DOCKER_HOST_NAME, Emulator

CODE_IN_CONTAINER = "/var/task"


def write_files(stack, folder):
    """Write template.json and env.json in `folder`, beside the functions' code."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    template = json.loads(stack.template.read_text())
    endpoint = f"https://{DOCKER_HOST_NAME}:{stack.emulator.port}"
    to_the_emulator = {"AWS_ENDPOINT_URL": endpoint, "AWS_CA_BUNDLE": f"{CODE_IN_CONTAINER}/ca.pem"}
    environments = {}
    for resource in template["Resources"].values():
        metadata = resource.get("Metadata", {})
        if "aws:asset:path" in metadata:
            metadata["aws:asset:path"] = _unpack(stack, metadata["aws:asset:path"], folder)
        if resource["Type"] == "AWS::IAM::Policy":
            _drop_batch_actions(resource["Properties"]["PolicyDocument"])
        if resource["Type"] == "AWS::Lambda::Function" and (name := metadata.get("SamResourceId")):
            # SAM passes on only those variables of the environment file that the template declares.
            resource["Properties"]["Environment"]["Variables"] |= dict.fromkeys(to_the_emulator, "")
            environments[name] = stack.configuration(name)["Environment"]["Variables"] | to_the_emulator
    (folder / "template.json").write_text(json.dumps(template, indent=1))
    (folder / "env.json").write_text(json.dumps(environments, indent=1))


def _drop_batch_actions(document):
    """Take out the batch actions that were added for the emulator's sake. IAM has no such actions."""
    for statement in document["Statement"]:
        statement["Action"] = [name for name in statement["Action"] if not re.fullmatch(r"sqs:\w+Batch", name)]


def _unpack(stack, asset, folder):
    """Unzip a bundle, and add the emulator's certificate, since SAM's container sees only the code's folder."""
    code = folder / asset.removesuffix(".zip")
    if not code.exists():
        with ZipFile(stack.template.parent / asset) as bundle:
            bundle.extractall(code)
        shutil.copy(stack.emulator.variables["AWS_CA_BUNDLE"], code / "ca.pem")
    return code.name


def main(folder=FOLDER):
    try:
        variables = dict(word.split("=", 1) for word in shlex.split((folder / "env").read_text()) if "=" in word)
        emulator = Emulator(folder, urlsplit(variables["AWS_ENDPOINT_URL"]).port)
        write_files(emulator.stack(variables["FEEDWEIR_STACK"]), folder / "sam")
    except (FileNotFoundError, BotoCoreError) as problem:
        sys.exit(f'No emulated stack is ready: start "make emulate" in another shell first. ({problem})')
    print(f"Wrote template.json and env.json in {folder / 'sam'}")


if __name__ == "__main__":
    main()
