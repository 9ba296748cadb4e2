"""Full-text search of the stored entries.

The index is a set of immutable SQLite FTS5 files in Blobs, which a `manifest` names. Each segment holds the entries
of one span of time, and one small recent file holds what has come or changed since it was last merged into them.
`indexer` keeps them up from the log and merges them daily, by the steps in `edits`, and `reader` searches them.
"""

FOLLOWER = "search"
MERGE = "merge-search"
