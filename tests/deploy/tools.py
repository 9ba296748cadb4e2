"""What `make tools` installs, and how to run it so that it stays on this machine."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
CDK = ROOT / ".tools/node_modules/.bin/cdk"
EMULATOR_PYTHON = ROOT / ".tools/ministack/bin/python"
LAMBDARIC = ROOT / ".tools/lambdaric"
SAM = ROOT / ".tools/sam/bin/sam"

NO_ACCOUNT = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}
OFFLINE = {
    "CDK_DISABLE_CLI_TELEMETRY": "true",
    "CDK_DISABLE_VERSION_CHECK": "true",
    "SAM_CLI_TELEMETRY": "0",
    "JSII_SILENCE_WARNING_DEPRECATED_NODE_VERSION": "1",
    "JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION": "1",
    "UV_OFFLINE": "1",
    "XDG_CACHE_HOME": str(ROOT / ".tools/cache"),  # as in the Makefile
}
# CDK's own check of a template is most of a synth's time, and can fail one only under cdk.json's context.
UNVALIDATED = {"CDK_VALIDATION": "false"}


def isolated(**variables):
    """This process's environment, less whatever could lead to a real account, a store or a proxy."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AWS_", "CDK_", "FEEDWEIR_", "MAKE", "PYTHONPATH"))
        and not name.lower().endswith("_proxy")
    }
    return kept | NO_ACCOUNT | OFFLINE | variables


def run(*command, env=None, cwd=ROOT, input=None, exits=(0,)):
    """Run a command and return its stdout, or fail with all that it said."""
    words = list(map(str, command))
    env = env or isolated()
    done = subprocess.run(words, cwd=cwd, env=env, input=input, capture_output=True, text=True, timeout=300)
    assert done.returncode in exits, f"{' '.join(words)} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done.stdout


def installed(tool):
    assert tool.exists(), f"there is no {tool}; run `make tools`"
    return tool


def emulator_python_version():
    return run(installed(EMULATOR_PYTHON), "-c", "import sys; print(*sys.version_info[:2], sep='.')").strip()
