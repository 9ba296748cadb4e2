"""Turning errors into problem details (RFC 9457)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import msgspec
from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.exceptions import ServiceError
from aws_lambda_powertools.event_handler.openapi.exceptions import (
    RequestUnsupportedContentType,
    RequestValidationError,
)

from feedweir import url_tokens
from feedweir.discovery.results import ListOffer, NoFeed
from feedweir.errors import (
    BackendError,
    Cause,
    CursorExpired,
    Forbidden,
    InvalidInput,
    NotFound,
    PublisherError,
    ScraperMisfit,
)
from feedweir.queries.tokens import QueryError
from feedweir.tenants.values import QuotaExceeded

MEDIA_TYPE = "application/problem+json"

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The body of every error reply."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = None  # This is the parameter or member that is at fault.
    position: int | None = None  # This is the character at fault in a query, counted from 1.
    cause: str | None = None  # This is the kind of trouble with a publisher.
    check_failed: bool = False  # The address or the scraper failed its trial, which `check=false` would skip.
    resume_after: str | None = None  # With a 410, the log can still be read from this cursor.
    offer: ListOffer | None = None  # This is what an automatic list would find on a page that has no feed.
    quota: str | None = None  # This is the tenant's quota that refused, with its `limit` and what is `used`.
    limit: float | None = None
    used: float | None = None


def problem(status: int, detail: str, **members: Any) -> Response[str]:
    """Make an error reply, with its detail masked and bounded. `members` are further fields of `Problem`."""
    detail = url_tokens.mask_text(detail[:4000])[:2000].encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, **members)
    return Response(status, MEDIA_TYPE, msgspec.json.encode(body).decode())


def problem_for(error: Exception) -> Response[str]:
    """Make the reply for an error. One that is not the caller's doing is logged, and its message is withheld."""
    match error:
        case QuotaExceeded():
            return _over_quota(error)
        case QueryError():
            return problem(422, str(error), field=error.field, position=error.position)
        case ScraperMisfit():  # Its whole message goes on to name options of the command line.
            return problem(422, f"scraper: {error.problem}", field="scraper", check_failed=True)
        case InvalidInput():
            return problem(422, str(error), field=error.field)
        case UnicodeDecodeError():
            return problem_for(InvalidInput("it is not UTF-8", "body"))
        case RequestValidationError():
            return _invalid(error.errors())
        case RequestUnsupportedContentType():
            return problem(415, "Content-Type: expected application/json", field="Content-Type")
        case PublisherError():
            return _unreadable(error)
        case Forbidden():
            return problem(403, str(error))
        case NotFound():
            return problem(404, str(error))
        case CursorExpired():
            return problem(410, str(error), field="after", resume_after=error.resume_after)
        case ServiceError():
            return problem(error.status_code, str(error.msg))
    log.error("a request failed", exc_info=error)
    if isinstance(error, BackendError):
        return problem(503, "the storage behind the API failed; try again")
    return problem(500, "unexpected error; the log has its details")


def _unreadable(error: PublisherError) -> Response[str]:
    offer = error.offer.masked() if isinstance(error, NoFeed) and error.offer else None
    check_failed = error.cause is not Cause.BLOCKED  # A block holds with or without the check.
    return problem(422, f"url: {error}", field="url", cause=error.cause, check_failed=check_failed, offer=offer)


def _over_quota(error: QuotaExceeded) -> Response[str]:
    status = 429 if error.retry_after else 403
    answer = problem(status, str(error), quota=error.quota, limit=error.limit, used=error.used)
    if error.retry_after:
        answer.headers["Retry-After"] = str(error.retry_after)
    return answer


def _invalid(errors: Sequence[Any]) -> Response[str]:
    """Report validation errors. Pydantic's messages never quote a value, which matters as it may be a password."""
    fields = [".".join(map(str, error["loc"][1:] or error["loc"]))[:200] for error in errors[:10]]
    detail = "; ".join(f"{field}: {error['msg']}" for field, error in zip(fields, errors, strict=False))
    return problem(422, detail, field=fields[0])
