"""One request for all the tenants that follow one public address.

A share is the record of that request, and the feeds that use it are its members.
"""
