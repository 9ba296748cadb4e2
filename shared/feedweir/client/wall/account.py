"""What a tenant may know of its own account. Everything else about tenants and keys is the operator's."""

from feedweir.client.wall.delivery import own_webhooks
from feedweir.client.wall.rules import Tenant, reads
from feedweir.model.values import replace
from feedweir.tenants import values


def _own_usage(tenant: Tenant, *, within: float) -> values.Tenant:
    """The operator's count includes the operator's webhooks for this tenant, which stay hidden."""
    usage = tenant.operator.tenants.get(tenant.id, within=within)
    return replace(usage, webhooks=sum(1 for _ in own_webhooks(tenant)))


RULES = {"tenants.own": reads("within", instead=_own_usage)}
