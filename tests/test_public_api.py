"""The public API is a promise, so a change to it must show in this file."""

import dataclasses
import inspect
import pkgutil
import subprocess
import sys
import typing
from importlib import import_module

import pytest

import feedweir

PUBLIC = """
ApiKey ArchivesApi Author BackendError Backfill BackfillState Block BlocksApi BodyRef CacheValidators Candidate Cause
Client ConfigApi Copy CopyProgress CopySummary CursorExpired DeadLetter DeadLettersApi DirectoryApi DirectoryFeed
DiscoveredFrom DiscoveryApi DiscoveryResult DoctorStep EndReason EntriesApi Entry EntryEnclosure Event EventsApi
Extension Feed FeedCount FeedSchedule FeedSort FeedStats FeedsApi FeedweirError FetchError Filter Forbidden FrontierApi
FrontierCount FrontierCounts FrontierPage FullTextApi FullTextCounts Health Hints Host HostsApi ImportStatus Imported
InvalidInput KeysApi Lane Links ListOffer Listed ListedArticle Login Metric MetricReadings NewApiKey NoFeed NotFound
Objective OpmlExport Outcome Outlet OutletPage OutletsApi Overview Page PageOrigin PageStatus ParseError PausedBy
Payload PayloadText Podcast Point Poll PrivateFeed ProblemDetail PruneResult PublisherError PushApi PushEndpoint
PushOutcome PushReport PushState QueryError QuotaExceeded Quotas RawFetch RawRef RecentPoll RedriveResult ReparseResult
RetryResult Revival Run ScraperMisfit SearchHit SearchPage SeedResult SeedStatus SetAside Setting Status StillSearching
StoriesApi Story StoryWithEntries SubscribeResult Suggestion Swap Tag TagPage Tenant TenantExport TenantRemoval
TenantsApi TopError TopFeed TopHost Transcript Watch WatchMatch WatchPreview WatchStory WatchesApi Webhook WebhookFormat
WebhookTestResult WebhooksApi open read_list
"""


def methods_of(kind):
    for name, member in inspect.getmembers(kind):
        member = getattr(member, "fget", member)
        is_ours = str(getattr(member, "__module__", "")).startswith("feedweir")
        if inspect.isroutine(member) and is_ours and (name[0] != "_" or name == "__iter__"):
            yield member


def types_reached_from(roots):
    """Our classes among the roots, and those in their fields and in their methods' signatures."""
    pending, reached = list(roots), set()
    while pending:
        hint = pending.pop()
        pending += hint if isinstance(hint, list) else typing.get_args(hint)
        kind = typing.get_origin(hint) or hint
        if inspect.isclass(kind) and kind.__module__.startswith("feedweir") and kind not in reached:
            reached.add(kind)
            pending += [each for name, each in typing.get_type_hints(kind).items() if name[0] != "_"]
            if not dataclasses.is_dataclass(kind):
                pending += [each for method in methods_of(kind) for each in typing.get_type_hints(method).values()]
    return reached


def test_the_list_is_as_promised():
    assert sorted(feedweir.__all__) == sorted(PUBLIC.split())


def test_it_has_every_type_that_the_client_takes_or_gives(tmp_path):
    with feedweir.open(tmp_path) as client:
        groups = [type(group) for name, group in vars(client).items() if name[0] != "_"]
    reached = types_reached_from([type(client), *groups])

    assert feedweir.RawRef in reached
    assert reached - {getattr(feedweir, name) for name in feedweir.__all__} == set()


def test_it_has_every_error():
    for module in pkgutil.walk_packages(feedweir.__path__, "feedweir."):
        if module.name != "feedweir.__main__":
            import_module(module.name)
    pending, errors = [feedweir.FeedweirError], set()
    while pending:
        error = pending.pop()
        if error.__module__.startswith("feedweir."):
            errors.add(error.__name__)
            pending += error.__subclasses__()

    # These only carry a detail from one module to another. A program catches them as the public errors they are.
    assert errors - set(feedweir.__all__) == {
        "Detour",
        "EmptyList",
        "GotHtmlPage",
        "NoTimeLeft",
        "Refused",
        "Unreadable",
    }


def test_a_name_that_is_not_listed_is_an_attribute_error():
    with pytest.raises(AttributeError, match="StoredFeed"):
        feedweir.StoredFeed  # noqa: B018


def test_importing_the_package_or_its_events_loads_no_client():
    script = "import sys; from feedweir import errors, events; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "feedweir.events" in loaded
    assert {"feedweir.public_api", "feedweir.client", "boto3"} & set(loaded) == set()
