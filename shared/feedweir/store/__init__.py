"""The keys and layout of the core's records and blobs, for both back ends.

A feature's records are in its own package. The few that are here are read by the core, or by features that may not
import one another, and each module says which.
"""
