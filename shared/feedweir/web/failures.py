"""Puts libraries' exceptions in plain words. The messages never quote a header or an address, where secrets may be."""

import ssl
from http.client import HTTPException

from urllib3.exceptions import HTTPError

from feedweir.errors import Cause, FetchError

TRANSPORT_ERRORS = (OSError, HTTPException, HTTPError, ValueError)


def no_response_error(problem: Exception) -> FetchError:
    """Explain why no response came from a server that had accepted the connection."""
    match problem:
        case ssl.SSLCertVerificationError():
            return FetchError(Cause.TLS, f"the TLS certificate was refused: {shorten(problem.verify_message, 110)}")
        case ssl.SSLEOFError() | ssl.SSLZeroReturnError():
            return FetchError(Cause.TLS, "the server hung up in the middle of TLS")
        case ssl.SSLError():
            reason = getattr(problem, "reason", None) or "no reason given"
            return FetchError(Cause.TLS, f"TLS failed: {reason.replace('_', ' ').lower()}")
        case OSError():
            return FetchError(Cause.CONNECTION, f"the connection broke before an answer came: {reason_for(problem)}")
        case HTTPException() if str(problem).startswith("got more than"):  # http.client has no class for this.
            return FetchError(Cause.CONNECTION, f"the response has {str(problem).removeprefix('got ')}")
        case _:
            return FetchError(Cause.CONNECTION, "the answer is not valid HTTP")


def reason_for(problem: OSError) -> str:
    return shorten((problem.strerror or type(problem).__name__).lower())


def shorten(text: str, most: int = 50) -> str:
    """Shorten a name for a message, since a publisher could otherwise make the message any length."""
    return text if len(text) <= most else f"{text[: most - 3]}..."
