"""The app behind `cdk deploy` in a checkout: one stack, configured by CDK context (`-c name=value`)."""

import os
import re
import sys
from collections.abc import Mapping
from difflib import get_close_matches

from aws_cdk import App, Stack

from feedweir.errors import FeedweirError, InvalidInput
from feedweir.model.jobs import Lane
from feedweir.settings import SPECS
from feedweir_infra.bundling.target import LAMBDA, Target
from feedweir_infra.construct import Feedweir
from feedweir_infra.declared_feeds import FeedList
from feedweir_infra.environment import OTEL_PREFIX
from feedweir_infra.existing_context import KEYS as EXISTING_KEYS
from feedweir_infra.existing_context import ExistingResources

_SWITCHES = {"on": True, "true": True, "off": False, "false": False}
_EMULATED_ACCOUNT = "000000000000"  # No real account has this number.
_WORKERS = {f"max_{lane}_workers": lane for lane in Lane}
_KEYS = (
    *("stack", "feeds", "schedule", "keep_data", "dispatchers", "alarm_email", "monitoring"),
    *("api", "public_routes", "api_keys", "api_rate"),
    *_WORKERS,
    *SPECS,
    *EXISTING_KEYS,
)


def from_context(app: App, target: Target = LAMBDA) -> Feedweir:
    context = app.node.get_all_context() or {}
    _refuse_misspellings(context)
    stack = Stack(app, _read_stack_name(context), description="feedweir: feeds in, events out")
    existing = ExistingResources(stack, context)
    return Feedweir(
        stack,
        "Default",  # CDK leaves this id out of logical ids, and we leave it out of names.
        feeds=_read_feeds(context.get("feeds")),
        encryption_key=existing.encryption_key(),
        vpc=existing.vpc(),
        vpc_subnets=existing.vpc_subnets(),
        security_groups=existing.security_groups(),
        bus=existing.bus(),
        table=existing.table(),
        bucket=existing.bucket(),
        secrets_prefix=str(context["secrets_prefix"]) if "secrets_prefix" in context else None,
        api=_read_switch(context, "api"),
        settings={name: context[name] for name in SPECS if name in context and name != "tracing"},
        schedule=_read_switch(context, "schedule"),
        keep_data=_read_switch(context, "keep_data"),
        public_routes=_read_switch(context, "public_routes", "off"),
        api_keys=_read_switch(context, "api_keys", "off"),
        api_rate=_read_count(context, "api_rate", 50),
        alarm_email=str(context.get("alarm_email") or "") or None,
        monitoring=str(context.get("monitoring", "full")).lower(),
        emulated=os.environ.get("CDK_DEFAULT_ACCOUNT") == _EMULATED_ACCOUNT,
        max_workers={lane: _read_count(context, key) for key, lane in _WORKERS.items() if key in context},
        dispatchers=_read_count(context, "dispatchers", 1),
        tracing=str(context.get("tracing", "off")),
        otel={key: value for key, value in context.items() if key.startswith(OTEL_PREFIX)},
        target=target,
    )


def _refuse_misspellings(context: Mapping[str, object]) -> None:
    """Refuse keys that are close to ours. Others are allowed, since CDK and other apps share the context."""
    for key in context:
        meant = get_close_matches(key.lower(), _KEYS, n=1, cutoff=0.8)
        if meant and key not in _KEYS:
            raise InvalidInput(f"no such option; did you mean {meant[0]}?", key)


def _read_stack_name(context: Mapping[str, object]) -> str:
    name = str(context.get("stack", "feedweir"))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]{0,127}", name):
        raise InvalidInput(f"cannot use {name!r}: expected a letter, then letters, digits and hyphens", "stack")
    return name


def _read_feeds(given: FeedList | None) -> FeedList | None:
    """Split comma-separated addresses. cdk.json can hold a list, but `-c` gives text: addresses or a file's path."""
    if given == "":  # This is mostly a shell variable that was not set, which must not pause every feed.
        return None
    if given == "[]":
        return []
    if isinstance(given, str) and "://" in given:
        return [part.strip() for part in given.split(",") if part.strip()]
    return given


def _read_switch(context: Mapping[str, object], key: str, default: str = "on") -> bool:
    text = str(context.get(key, default))
    if text.lower() not in _SWITCHES:
        raise InvalidInput(f"cannot use {text!r}: expected on or off", key)
    return _SWITCHES[text.lower()]


def _read_count(context: Mapping[str, object], key: str, default: int | None = None) -> int:
    text = str(context.get(key, default))
    if not text.isdecimal():
        raise InvalidInput(f"cannot use {text!r}: expected a whole number", key)
    return int(text)


if __name__ == "__main__":
    root = App()
    try:
        from_context(root)
    except FeedweirError as error:
        sys.exit(f"feedweir: {error}")
    root.synth()
