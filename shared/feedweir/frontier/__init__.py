"""The frontier: the queue of web pages that feeds want, and the crawl job that fetches them host by host.

A `Row` is the frontier's record of one page, and each `Want` in it is one feed's request. A listing's row is another
thing: what a list of articles shows of one. Start reading at `visit.py`.
"""

CRAWL = "crawl"
