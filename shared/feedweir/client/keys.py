"""`client.keys`: the API keys with which tenants' programs call the REST API."""

from collections.abc import Iterator

from feedweir.client.base import Api
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds.identifiers import checked_label, checked_tenant
from feedweir.tenants import keys, known_tenants
from feedweir.tenants.keys import StoredKey
from feedweir.tenants.request_rate import RequestRate
from feedweir.tenants.values import ApiKey, NewApiKey
from feedweir.wiring.backend import Backend


class KeysApi(Api):
    """The tenants' API keys. Only a hash of each is stored."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self._rate = RequestRate()

    def add(self, tenant_id: str, *, read_only: bool = False) -> NewApiKey:
        """Make a key for a tenant. The result's `key` cannot be shown again."""
        ctx, tenant_id = self._backend.base, checked_label(tenant_id, "tenant_id")
        known_tenants.ensure(ctx.table, tenant_id)
        stored, key = keys.create(ctx.table, tenant_id, ctx.clock.now(), read_only=read_only)
        return NewApiKey(**vars(_view(stored)), key=key)

    def list(self, *, tenant_id: str | None = None) -> Iterator[ApiKey]:
        """Yield every key that works, or only one tenant's, by tenant and age."""
        found = keys.list_keys(self._backend.base.table, checked_tenant(tenant_id))
        return map(_view, sorted(found, key=lambda stored: (stored.tenant_id, stored.added_at)))

    def revoke(self, id: str) -> ApiKey:
        """Revoke a key, given its id or the key itself. It stops working everywhere at once."""
        table, id = self._backend.base.table, keys.id_in(id.strip()) or id.strip().lower()
        if not keys.ID.fullmatch(id):  # The text is not quoted, since it may be most of a key.
            raise InvalidInput('expected the whole id of a key, as "feedweir key list" shows it', "id")
        stored = keys.read(table, id)
        if not stored:
            raise NotFound(f'no key {id}; "feedweir key list" lists those that are not revoked')
        keys.revoke(table, stored)
        return _view(stored)

    def check(self, key: str) -> ApiKey | None:
        """Say whose a key is, or return None if it is wrong or revoked. It costs at most one read."""
        id = keys.id_in(key)
        # Nothing is cached, or a removed tenant's key could reach the next tenant of that id.
        stored = keys.read(self._backend.base.table, id) if id else None
        return _view(stored) if stored and stored.matches(key) else None

    def throttle(self, tenant_id: str) -> float:
        """Count a request against a tenant's rate and return 0, or else return the seconds that it has to wait."""
        ctx = self._backend.base
        return self._rate.take(ctx.table, tenant_id, ctx.clock.time())


def _view(stored: StoredKey) -> ApiKey:
    return ApiKey(id=stored.id, tenant_id=stored.tenant_id, read_only=stored.read_only, added_at=stored.added_at)
