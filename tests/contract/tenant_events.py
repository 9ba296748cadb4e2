"""Events of several tenants, written as text in which a letter is a tenant and a dash is none."""

from feedweir.model.event_log import Event


def events(owners):
    return [Event("NewEntry", {"tenant_id": None if owner == "-" else owner}) for owner in owners]


def own(found, tenant_id):
    return [event for event in found if event.detail["tenant_id"] == tenant_id]
