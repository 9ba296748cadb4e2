"""ministack on loopback, with IAM enforced, and the real CDK CLI pointed at it."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import boto3
import trustme
from botocore.config import Config

from tests.deploy.stack import Stack
from tests.deploy.tools import CDK, EMULATOR_PYTHON, NO_ACCOUNT, ROOT, UNVALIDATED, installed, isolated, run
from tests.deploy.waiting import eventually

LOOPBACK_SETTINGS = {"allow_networks": "127.0.0.0/8", "host_rps": 1000, "rsshub_url": "off"}
DOCKER_HOST_NAME = "host.docker.internal"  # What a container of Docker Desktop calls this machine.
POLL_THREADS = 3
"""The `concurrency` of a stack that gets many polls at once.

Each thread of a function opens its own TLS connection, and the emulator answers them all on one thread. With the
default of 17 in each of several functions, a busy machine lets some handshakes time out. Those jobs then wait out their
queue's visibility timeout, which is longer than a test waits.
"""


class Emulator:
    """A ministack process, whose account lasts until the `with` ends. Its files and its log are in `folder`."""

    def __init__(self, folder, port=0):
        self.folder = folder
        self.port = port or _free_port(0)
        self.endpoint = f"https://127.0.0.1:{self.port}"
        self.log = folder / "ministack.log"
        self.variables = NO_ACCOUNT | {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_CA_BUNDLE": str(folder / "ca.pem"),
        }

    def __enter__(self):
        _free_port(self.port)  # Another program there would be taken for the emulator.
        self._start()
        try:
            eventually(self._is_listening, "the emulator to start")
            self.cdk("bootstrap", "aws://000000000000/us-east-1", cwd=self.folder)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        # Its process group holds the handlers that it keeps warm. It has nothing to save.
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def wait(self):
        self._process.wait()

    def deploy(self, name, *, validate=True, checkout=ROOT, python=sys.executable, **context):
        """Deploy a stack. `context` is what `-c` takes, and without `validate` CDK does not check the template.

        To deploy another version of feedweir, give its `checkout` and the `python` that has it installed.
        """
        # CDK empties buckets with a Node function, which ministack cannot load; the deploy would then hang.
        assert "keep_data" not in context, "the emulator cannot take keep_data, and keeps nothing anyway"
        outputs = self.folder / f"{name}.json"
        self.cdk(
            *("deploy", "--app", shlex.join([str(python), "-m", "tests.deploy.app"])),
            *("--output", self.folder / f"{name}.out", "--outputs-file", outputs, "--require-approval", "never"),
            *(f"--context={key}={value}" for key, value in ({"stack": name} | LOOPBACK_SETTINGS | context).items()),
            validate=validate,
            cwd=checkout,
        )
        return self.stack(name)

    def stack(self, name):
        """A stack that is deployed already, perhaps by another process."""
        return Stack(self, name, json.loads((self.folder / f"{name}.json").read_text())[name])

    def cdk(self, *arguments, validate=True, **options):
        env = isolated(
            **self.variables,
            **({} if validate else UNVALIDATED),
            CDK_HOME=str(self.folder / "cdk"),
            CDK_S3_FORCE_PATH_STYLE="1",
            NODE_EXTRA_CA_CERTS=self.variables["AWS_CA_BUNDLE"],
        )
        return run(installed(CDK), *arguments, "--no-notices", "--no-version-reporting", env=env, **options)

    def client(self, service, variables=None):
        """Make an SDK client that acts as the account's root, or with the credentials in `variables`."""
        variables = variables or self.variables
        return boto3.client(
            service,
            endpoint_url=self.endpoint,
            verify=variables["AWS_CA_BUNDLE"],
            region_name=variables["AWS_REGION"],
            aws_access_key_id=variables["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=variables["AWS_SECRET_ACCESS_KEY"],
            aws_session_token=variables.get("AWS_SESSION_TOKEN"),
            config=Config(retries={"total_max_attempts": 1}, read_timeout=300),
        )

    def variables_as(self, role_arn):
        keys = self.client("sts").assume_role(RoleArn=role_arn, RoleSessionName="test")["Credentials"]
        return self.variables | {
            "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
            "AWS_SESSION_TOKEN": keys["SessionToken"],
        }

    def _start(self):
        certificate, key = self._make_certificates()
        scratch = self.folder / "tmp"
        scratch.mkdir(exist_ok=True)
        # Unless told otherwise it binds every interface, opens more ports and looks for Docker.
        env = isolated(
            **self.variables,
            BIND_HOST="127.0.0.1",
            MINISTACK_HOST="127.0.0.1",
            GATEWAY_PORT=str(self.port),
            IOT_MTLS_ENABLED="0",
            SFTP_ENABLED="0",
            LAMBDA_EXECUTOR="local",
            DOCKER_HOST=f"unix://{self.folder}/none.sock",
            AUTH="true",
            USE_SSL="1",
            MINISTACK_SSL_CERT=str(certificate),
            MINISTACK_SSL_KEY=str(key),
            TMPDIR=str(scratch),
        )
        command = [
            *(installed(EMULATOR_PYTHON), "-m", "hypercorn", "ministack.app:app", "--workers", "0"),
            *("--bind", f"127.0.0.1:{self.port}", "--certfile", certificate, "--keyfile", key),
            # By default it closes a connection after 5 idle seconds, which breaks any call that is sent just then.
            *("--keep-alive", "3600"),
        ]
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )

    def _make_certificates(self):
        """Write a certificate and its authority's. The emulator enforces IAM only over TLS."""
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.variables["AWS_CA_BUNDLE"])
        issued = authority.issue_cert("127.0.0.1", "localhost", DOCKER_HOST_NAME)
        certificate, key = self.folder / "cert.pem", self.folder / "key.pem"
        issued.cert_chain_pems[0].write_to_path(certificate)
        issued.private_key_pem.write_to_path(key)
        return certificate, key

    def _is_listening(self):
        assert self._process.poll() is None, f"the emulator ended:\n{self.log.read_text()}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def _free_port(wanted):
    with socket.create_server(("127.0.0.1", wanted)) as taken:
        return taken.getsockname()[1]
