"""Watches: standing queries, which the enrichment follower tries on each new or edited entry."""
