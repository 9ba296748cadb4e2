"""What a tenant may know of its own account. Everything else about tenants and keys is the operator's."""

from feedweir.client.wall.delivery import own_webhooks
from feedweir.client.wall.rules import BoundTenant, reads
from feedweir.model.values import replace
from feedweir.tenants.values import Tenant


def _own_usage(tenant: BoundTenant, *, within: float) -> Tenant:
    """Return the tenant's usage, without the webhooks that the operator made for it, which stay hidden."""
    usage = tenant.operator.tenants.get(tenant.id, within=within)
    return replace(usage, webhooks=sum(1 for _ in own_webhooks(tenant)))


RULES = {"tenants.own": reads("within", instead=_own_usage)}
