"""The environment variables that carry the construct's settings and tracing options to its functions."""

import json
import re
from collections.abc import Mapping

from feedweir.errors import InvalidInput
from feedweir.settings import PREFIX, read_setting
from feedweir.tracing import HEADERS_SECRET

# Of Lambda's 4 KB environment, the rest is kept for the resources, whose names are not known until they are deployed.
SETTINGS_BYTES = 1200
OTEL_PREFIX = "OTEL_"


def tracing_variables(collector: str | None, otel: Mapping[str, object]) -> dict[str, str]:
    """Check the tracing options, and return their environment variables. There are none when tracing is off."""
    address = read_setting("tracing", collector or "off")
    for name in otel:
        if not re.fullmatch(f"{OTEL_PREFIX}[A-Z0-9_]+", name):
            raise InvalidInput(f"expected one of OpenTelemetry's variables, such as {OTEL_PREFIX}TRACES_SAMPLER", name)
        if name.endswith("_HEADERS"):
            raise InvalidInput(f"it would show in the template; use the SSM parameter {HEADERS_SECRET}", name)
        if name.endswith("_ENDPOINT"):
            raise InvalidInput("give the collector's address as `tracing`", name)
    return {f"{PREFIX}TRACING": address, **{name: str(value) for name, value in otel.items()}} if address else {}


def make_environment(settings: Mapping[str, str], tracing_environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables for the settings and for tracing, or refuse what an environment cannot hold."""
    if "tracing" in settings:  # The CLI adopts a stack's settings, and may lack OpenTelemetry.
        raise InvalidInput("give it as the construct's own `tracing`, not among its settings", "tracing")
    if "@" in settings.get("proxy", ""):
        raise InvalidInput('its password would show in the template; use "feedweir config set proxy"', "proxy")
    variables = {PREFIX + name.upper(): text for name, text in settings.items()} | dict(tracing_environment)
    size = len(json.dumps(variables))
    if size > SETTINGS_BYTES:
        raise InvalidInput(f"they take {size} bytes, and Lambda has room for {SETTINGS_BYTES}", "settings")
    return variables
