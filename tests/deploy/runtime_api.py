"""Runs a handler as Lambda does, under AWS's runtime client, with a stub of the Runtime API on loopback."""

import json
import subprocess
import time
from tempfile import TemporaryFile

from tests.deploy.tools import EMULATOR_PYTHON, LAMBDARIC, installed
from tests.deploy.waiting import eventually
from tests.support.site import Page, Site

API = "/2018-06-01/runtime"


def invoke(handler, code, environment, event):
    """Return the handler's answer. It can import only from `code`, the runtime client and the standard library."""
    headers = {
        "Content-Type": "application/json",
        "Lambda-Runtime-Aws-Request-Id": "sample",
        "Lambda-Runtime-Deadline-Ms": int((time.time() + 900) * 1000),
        "Lambda-Runtime-Invoked-Function-Arn": "arn:aws:lambda:us-east-1:000000000000:function:sample",
    }
    invocations = [Page(json.dumps(event), headers=headers)]
    with Site() as api, TemporaryFile("w+") as log:
        api.serve(f"{API}/invocation/next", lambda _: invocations.pop() if invocations else Page(status=410))
        for path in ("invocation/sample/response", "invocation/sample/error", "init/error"):
            api.serve(f"{API}/{path}", Page(status=202))

        def posts():
            return [visit for visit in api.visits if visit.method == "POST"]

        env = environment | {
            "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{api.port}",
            "LAMBDA_TASK_ROOT": str(code),
            "PYTHONPATH": f"{code}:{installed(LAMBDARIC)}",
        }
        command = installed(EMULATOR_PYTHON), "-S", "-m", "awslambdaric", handler
        with subprocess.Popen(command, cwd=code, env=env, stdout=log, stderr=log) as runtime:
            try:
                eventually(lambda: posts() or runtime.poll() is not None, f"{handler} to answer")
            finally:
                runtime.kill()
        log.seek(0)
        assert [post.path for post in posts()] == [f"{API}/invocation/sample/response"], f"{posts()}\n{log.read()}"
    return json.loads(posts()[0].body)
