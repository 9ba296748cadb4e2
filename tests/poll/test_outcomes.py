"""A result says all that happened to the feed's entries, and no more."""

from tests.support.feeds import post, rss
from tests.support.site import Page


def atom(*numbers, edited=None):
    """A complete feed (RFC 5005), so that an entry that leaves it is removed."""
    items = "".join(
        f"<entry><id>urn:{n}</id><title>Post {n}{', corrected' * (n == edited)}</title></entry>" for n in numbers
    )
    history = 'xmlns:fh="http://purl.org/syndication/history/1.0"'
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {history}><title>T</title><fh:complete/>{items}</feed>'


def test_a_poll_names_the_entries_that_it_edited_or_removed(world, site):
    def poll(document):
        site.serve("/feed", document)
        world.clock.sleep(3600)
        done = world.feeds.poll(feed)
        assert done.feed.recent_polls[0].outcome == done.outcome
        return done.outcome, done.updated_uids, done.removed_uids

    feed = world.feeds.add(site.serve("/feed", atom(3, 2, 1)), check=False).id
    uids = {entry.title[-1]: entry.entry_uid for entry in world.feeds.poll(feed).new_entries}
    assert poll(atom(3, 2, 1, edited=2)) == ("updated", (uids["2"],), ())
    assert poll(atom(3, 2, 1, edited=2) + "\n") == ("unchanged", (), ())
    assert poll(atom(3, 2, edited=2)) == ("updated", (), (uids["1"],))
    assert poll(atom(4, 2, edited=2)) == ("new_entries", (), (uids["3"],))


def test_the_command_counts_edits_and_removals(weir, site):
    weir("run", "--once", url := site.serve("/feed", atom(3, 2, 1)))
    site.serve("/feed", atom(3, 2, edited=3))
    assert weir("poll", url).stdout == f"updated\t{url}\t0 new, 1 updated, 1 removed\n"


def test_reparse_does_not_take_article_pages_for_unreadable_feeds(world, site):
    text = "<html><title>Post 1</title><article>" + "<p>The river rose overnight, and the weir held.</p>" * 40
    link = site.serve("/one", Page(text, headers={"Content-Type": "text/html"}))
    feed = world.feeds.add(site.serve("/feed", rss(post(1, link=link))), check=False).id
    world.feeds.poll(feed)
    for _ in range(2):
        world.clock.sleep(2 * 86_400)
        assert world.client.full_text.fetch_now(feed, again=True).done == 1
    site.serve("/feed", Page("<html>Down</html>", headers={"Content-Type": "text/html"}))
    world.feeds.poll(feed)

    done = world.feeds.reparse(feed)
    assert (done.payloads, done.unreadable, done.mended) == (4, 1, 0)
