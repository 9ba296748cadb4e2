"""Items as feeds, sitemaps and pages."""

import re
from datetime import UTC, datetime
from email.utils import formatdate

_NUMBER = re.compile(r"/(?:item|story)/(\d+)")
_SITEMAPS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
COMPLETE = '<complete xmlns="http://purl.org/syndication/history/1.0"/>'


def mark(number):
    """An item's number rides in its comments' address, which matching does not read."""
    return f"https://comments.example/item/{number}/"


def number_in(address):
    found = _NUMBER.search(address or "")
    return found and int(found[1])


def rss(site, items, links=None, built=None):
    related = "".join(f'<atom:link rel="{rel}" href="{url}"/>' for rel, url in (links or {}).items())
    head = (
        f'<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom"><channel><title>News</title><link>{site}/</link>'
    )
    stamp = f"<lastBuildDate>{formatdate(built, usegmt=True)}</lastBuildDate>" if built else ""
    return f"{head}{stamp}{related}{''.join(map(_item, items))}</channel></rss>"


def _item(item):
    parts = {
        "title": item.title,
        "link": item.link,
        "description": item.text,
        "pubDate": item.date and formatdate(item.date, usegmt=True),
        "atom:updated": item.updated and _iso(item.updated),
        "comments": mark(item.number),
    }
    guid = f'<guid isPermaLink="false">{item.guid}</guid>' if item.guid else ""
    return f"<item>{guid}{''.join(f'<{name}>{text}</{name}>' for name, text in parts.items() if text)}</item>\n"


def tombstone(item):
    namespace = "http://purl.org/atompub/tombstones/1.0"
    return f'<deleted-entry xmlns="{namespace}" ref="{item.guid}" when="{_iso(item.date + 1)}"/>'


def urlset(items):
    return f"<urlset {_SITEMAPS}>{''.join(_listed('url', item.link, item.date) for item in items)}</urlset>"


def sitemap_index(dates_by_url):
    listed = "".join(_listed("sitemap", url, date) for url, date in dates_by_url.items())
    return f"<sitemapindex {_SITEMAPS}>{listed}</sitemapindex>"


def _listed(tag, url, date):
    return f"<{tag}><loc>{url}</loc>{f'<lastmod>{_iso(date)}</lastmod>' if date else ''}</{tag}>"


def front_page(items):
    return page("News", "".join(f'<h2><a href="{item.link}">{item.title}</a></h2>' for item in items))


def article(item):
    text = f"<h1>{item.title}</h1><p>As told by those who were there.</p><p>{item.text}.</p>"
    return page(item.title, f'<article>{text}</article><footer><a href="{mark(item.number)}">Comments</a></footer>')


def page(title, body):
    return f"<html><head><title>{title}</title></head><body>{body}</body></html>"


def _iso(date):
    return datetime.fromtimestamp(date, UTC).isoformat()
