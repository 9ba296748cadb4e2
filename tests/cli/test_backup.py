"""The manual's backup and restore, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from textwrap import dedent

import boto3
import pytest

from feedweir.model.values import replace
from feedweir.wiring.aws import AwsBackend
from tests.support.aws import table_definition
from tests.support.feeds import rss
from tests.support.world import SETTINGS, AwsWorld

MANUAL = Path(__file__).parents[2] / "docs/operations.md"


def examples(section, language):
    text = MANUAL.read_text().split(f"### {section}\n")[1].split("\n#")[0]
    return [dedent(block) for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def test_a_store_restored_elsewhere_has_everything_and_carries_on(weir, site, tmp_path):
    def shell(script):
        env = weir.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, check=True, capture_output=True)

    def poll():
        return [event["detail"] for event in weir.json("run", url, "--once")]

    back_up, restore = examples("An embedded store", "sh")
    url = site.serve("/feed", body := rss(2, 1))
    weir("add", url, "--no-check", "--header", "X-Key: secret")
    assert len(poll()) == 2
    before = weir.json("entries"), weir.json("events")
    shell(back_up)
    site.serve("/feed", rss(3, 2, 1))
    (forgotten,) = poll()

    shutil.rmtree(weir.store)
    shell(restore)
    weir.env["FEEDWEIR_STORE"] = str(tmp_path / "restored")
    assert (weir.json("entries"), weir.json("events")) == before
    assert weir("raw", before[0][0]["raw_refs"][0]["fetch_id"]).stdout == body
    assert [detail["event_id"] for detail in poll()] == [forgotten["event_id"]]
    assert site.visits[-1].headers["x-key"] == "secret"


@pytest.mark.xdist_group("infra")  # The command's package imports CDK, which that worker has loaded.
def test_a_stack_that_takes_up_a_restored_table_announces_only_what_is_new(aws, site, capsys):
    feed = aws.feeds.add(site.serve("/feed", rss(2, 1)), check=False)
    aws.feeds.poll(feed.id)
    logged = aws.titles()

    # This is a restore as AWS makes it: the items and the indexes, but no stream.
    dynamodb = boto3.client("dynamodb")
    dynamodb.create_table(**table_definition("recovered") | {"StreamSpecification": {"StreamEnabled": False}})
    for item in dynamodb.scan(TableName=aws.resources.table)["Items"]:
        dynamodb.put_item(TableName="recovered", Item=item)

    module, table = re.search(r"python -m (\S+) (\w+)", "".join(examples("A stack", "sh"))).groups()
    import_module(module).main([table])
    assert capsys.readouterr().out == dynamodb.describe_table(TableName=table)["Table"]["LatestStreamArn"] + "\n"

    resources = replace(aws.resources, table=table)
    restored = AwsWorld(AwsBackend(resources, SETTINGS, aws.clock), aws.clock, resources)
    with restored.client:
        assert restored.titles() == logged
        site.serve("/feed", rss(3, 2, 1))
        restored.advance(24 * 3600)
        assert restored.titles() == [*logged, "Post 3"]
