"""Everything that turns a publisher's bytes into values. Nothing here does I/O.

`feeds` reads XML feeds and JSON Feed, `sitemaps` reads sitemaps, and `lists` reads files that list feeds. In a page,
`pages` finds its feeds, `listings` finds the articles that it lists, and `articles` extracts its own article. `html`
sanitises and converts bodies, and `dates` reads dates.
"""
