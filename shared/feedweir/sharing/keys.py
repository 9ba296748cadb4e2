"""Which feeds may share a request. Pure."""

from feedweir import url_tokens
from feedweir.fetching.requests import is_private
from feedweir.model.feeds import Profile
from feedweir.settings import FEED, Settings
from feedweir.store import records


def share_key(profile: Profile, settings: Settings) -> str | None:
    """Return the key that is equal for feeds that would make the same request, or None if the feed shares none."""
    if not profile.tenant_id or profile.removed_at or profile.push_only or settings.source != FEED:
        return None
    if profile.credentials or is_private(profile, settings) or url_tokens.without_logins(profile.url) != profile.url:
        return None
    limits = settings.limits
    seconds = f"{float(limits.request_timeout)} {float(limits.deadline)}"
    return records.digest(f"{profile.url} {seconds} {limits.max_body_bytes} {limits.max_redirects}")
