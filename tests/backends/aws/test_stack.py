import json
from dataclasses import asdict

import pytest

from feedweir.backends.aws.resources import Resources
from feedweir.backends.aws.stack import find_stack
from feedweir.errors import InvalidInput, NotFound
from feedweir.model.values import replace


def outputs(path, resources, **settings):
    return [
        {"OutputKey": f"{path}FeedweirResources1A2B3C4D", "OutputValue": json.dumps(asdict(resources))},
        {"OutputKey": f"{path}FeedweirSettings5E6F7A8B", "OutputValue": json.dumps(settings)},
    ]


def deploy(wire, *held):
    wire.answer("DescribeStacks", *[{"Stacks": [{"Outputs": [output for one in held for output in one]}]}] * 10)


def test_a_stack_gives_its_resources_and_settings(resources, wire):
    deploy(wire, [{"OutputKey": "Other", "OutputValue": "x"}], outputs("Feedweir", resources, host_rps="5"))
    assert find_stack("app") == (resources, {"host_rps": "5"})


def test_one_of_several_is_chosen_by_name(resources, wire):
    news, blogs = replace(resources, name="app-News"), replace(resources, name="app-NewsBlogs")
    deploy(wire, outputs("NewsBlogs", blogs, host_rps="2"), outputs("News", news, host_rps="1"))
    assert find_stack("app/app-News") == find_stack("app/News") == (news, {"host_rps": "1"})
    with pytest.raises(InvalidInput, match="app/app-News, app/app-NewsBlogs"):
        find_stack("app")
    with pytest.raises(NotFound, match="it has app/app-News, "):
        find_stack("app/Sport")


def test_an_absent_stack_names_the_region_that_was_searched(resources):
    with pytest.raises(NotFound, match="no stack app in us-east-1"):
        find_stack("app")


def test_a_stack_without_feedweir_says_so(wire):
    deploy(wire)
    with pytest.raises(NotFound, match="no feedweir in it"):
        find_stack("app")


def test_what_a_newer_stack_adds_is_passed_over(resources):
    newer = asdict(resources) | {"api": "x", "queues": {**resources.queues, "future": "y"}}
    assert Resources.from_json(json.dumps(newer)) == resources


@pytest.mark.parametrize("text", ["", "[]", '{"name": "app"}'])
def test_unreadable_resources_are_refused(text):
    with pytest.raises(InvalidInput, match="deploy it again"):
        Resources.from_json(text)
