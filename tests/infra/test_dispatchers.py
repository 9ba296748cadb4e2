import json

import pytest

from feedweir.errors import InvalidInput
from feedweir.jobs.assignment import Assignment
from tests.infra.templates import of_root_app

NAMES = ["Dispatcher", *(f"Dispatcher{place}" for place in range(2, 17))]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return of_root_app(tmp_path_factory.mktemp("cdk"), dispatchers="16", max_poll_workers="350")


def assignment_of(function):
    return Assignment.from_environment(function["Environment"]["Variables"])


def test_by_default_one_small_dispatcher_has_every_shard(template):
    function = template["DispatcherFunction"]
    assert (assignment_of(function), function["MemorySize"]) == (Assignment(0, 1, poll_workers=4), 512)
    assert assignment_of(function).backlog_limit == 20_000


def test_each_dispatcher_has_its_part_a_whole_core_and_a_schedule(large):
    for number, name in enumerate(NAMES):
        function = large[f"{name}Function"]
        assert (assignment_of(function), function["MemorySize"]) == (Assignment(number, 16, 350), 1769)
        assert [target["Arn"] for target in large[f"{name}Schedule"]["Targets"]] == [f"<{name}Function.Arn>"]


def test_all_have_the_same_grants(large):
    policies = {json.dumps(large[f"{name}RoleDefaultPolicy"]["PolicyDocument"]).replace(name, "") for name in NAMES}
    assert len(policies) == 1


def test_more_dispatchers_replace_nothing(template, large):
    assert template.resources.keys() <= large.resources.keys()
    for kind in ("DynamoDB::Table", "S3::Bucket", "SQS::Queue"):
        assert large.all(kind) == template.all(kind)


def test_the_doctor_expects_an_execution_for_each(template, large):
    few, many = (json.loads(each.outputs["FeedweirDoctor"])["concurrency"] for each in (template, large))
    assert many - few == 15 + 346


@pytest.mark.parametrize(("given", "complaint"), [("0", "1 to 16"), ("17", "1 to 16"), ("all", "a whole number")])
def test_a_bad_number_is_refused(tmp_path, given, complaint):
    with pytest.raises(InvalidInput, match=f"dispatchers: .* expected {complaint}"):
        of_root_app(tmp_path, dispatchers=given)
