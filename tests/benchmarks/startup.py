"""Start-up CPU, each against a baseline from the same run, and the size of each bundle.

python -m tests.benchmarks.startup
"""

import json
import os
import resource
import select
import socket
import subprocess
import sys
from contextlib import contextmanager
from statistics import median
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from feedweir.backends.aws.resources import ENVIRONMENT_VARIABLE
from feedweir.model.jobs import Lane

RUNS = 9
BARE = "pass"
HELP = "import sys; from feedweir.cli import main; sys.argv[1:] = ['--help']; main()"
BOTO3 = "import boto3; boto3.client('dynamodb')"
# All that a first poll imports and builds, but with no call made.
FETCHER = """
from feedweir_functions import fetcher, runtime

ctx = runtime.stack().base
ctx.table._model()

from feedweir.poll import feed_source, poll
from feedweir.fetching import budgets
from feedweir.parsing.feeds.parse import parse
from feedweir.parsing.html.sanitiser import sanitise_item

ctx.blobs._s3()
ctx.web._dialer._tls()
budgets.host_of("https://example.org/feed", ctx.rules)
feed = b'''<rss><channel><item><link>https://example.org/1</link><description>&lt;p>Words</description>
<pubDate>Mon, 05 Jan 2026 10:00:00 GMT</pubDate></item></channel></rss>'''
(item,) = parse(feed, ctx.settings).items
sanitise_item(item)
from feedweir.model.metrics import Metric
ctx.metrics.record(Metric.JOB_FAILURES)  # This one is only printed. A count of polls would be written to the table.
ctx.metrics.flush()
"""
COMPARISONS = [
    ("the fetcher's cold start", FETCHER, "boto3 and one client", BOTO3, 2),
    ("feedweir --help", HELP, "a bare interpreter", BARE, 8),
]


@contextmanager
def endpoint_that_nobody_calls():
    """Stand in for AWS on loopback, so that a call made by mistake stays on this machine and fails the run."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}", lambda: bool(select.select([server], [], [], 0)[0])


def environment(bytecode, endpoint):
    lanes = dict.fromkeys(Lane, "unused")
    names = dict.fromkeys(("name", "table", "bucket", "bus", "secrets_prefix"), "unused")
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "PYTHONDONTWRITEBYTECODE"))
    }
    return inherited | {
        "PYTHONPYCACHEPREFIX": bytecode,
        "AWS_ACCESS_KEY_ID": "unused",
        "AWS_SECRET_ACCESS_KEY": "unused",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": endpoint,
        ENVIRONMENT_VARIABLE: json.dumps(names | {"queues": lanes, "dead_letters": lanes}),
    }


def milliseconds(program, env):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", program], env=env, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def main():
    missed = False
    with TemporaryDirectory() as bytecode, endpoint_that_nobody_calls() as (endpoint, was_called):
        env = environment(bytecode, endpoint)
        for name, program, baseline_name, baseline, target in COMPARISONS:
            for each in (program, baseline):  # The first runs compile the bytecode.
                milliseconds(each, env)
            if was_called():
                raise SystemExit(f"{name} made a call to AWS, which its baseline does not")
            pairs = [(milliseconds(program, env), milliseconds(baseline, env)) for _ in range(RUNS)]
            ours, theirs = map(median, zip(*pairs, strict=True))
            verdict = "met" if ours / theirs <= target else "MISSED"
            missed |= verdict != "met"
            print(f"{name}: {ours:.0f} ms, {ours / theirs:.2f}x {baseline_name} ({theirs:.0f} ms); {target}x {verdict}")
    from feedweir_infra.bundling.archive import build
    from feedweir_infra.bundling.contents import BUNDLES
    from feedweir_infra.bundling.target import LAMBDA

    for bundle in BUNDLES:
        with ZipFile(path := build(bundle, LAMBDA)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        print(f"the {bundle.name} bundle: {path.stat().st_size / 1e6:.1f} MB zipped, {unpacked / 1e6:.1f} MB unpacked")
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
