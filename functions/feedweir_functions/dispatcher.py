"""The Lambda handler that runs each minute and queues the jobs that are due."""

import os
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from feedweir.feeds import declared_state
from feedweir.feeds.declared_state import SOURCE_VARIABLE
from feedweir.jobs import dispatcher
from feedweir.jobs.assignment import Assignment
from feedweir_functions.runtime import flush, logger, stack


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, int]:
    ctx, assignment = stack().context(), Assignment.from_environment(os.environ)
    try:
        if assignment.is_first:
            declared_state.wake_if_list_changed(ctx, os.environ.get(SOURCE_VARIABLE))
        sent = dispatcher.tick(ctx, assignment=assignment)
    finally:
        flush(ctx)
    logger.info("dispatched", sent=sent)
    if assignment.is_first:
        dispatcher.check_others(ctx, assignment.dispatchers)
    return {"sent": sent}
