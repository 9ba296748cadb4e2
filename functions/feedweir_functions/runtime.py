"""What a function keeps between invocations."""

import gc
import os
from functools import cache

from aws_lambda_powertools import Logger

from feedweir import logs
from feedweir.ports import Context
from feedweir.wiring.aws import Stack

# Powertools names its standard logger after the service, so the library's own loggers are its children:
# their lines come out as JSON, with their `extra` fields as keys.
logger = Logger(service="feedweir", json_serializer=logs.json_line)
# Log bytes are billed. CloudWatch adds the time, and the log group names the function.
logger.append_keys(location=None, service=None, timestamp=None, xray_trace_id=None)


@cache
def stack() -> Stack:
    gc.freeze()  # what has been imported stays, and looking through it for garbage is a twentieth of a cold start
    return Stack.in_lambda(os.environ)


def flush(ctx: Context) -> None:
    """Before a handler returns: Lambda then freezes the process, and may never thaw it."""
    ctx.metrics.flush()
    ctx.tracer.flush()
