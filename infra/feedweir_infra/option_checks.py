"""Checks of the construct's simple options, which refuse a bad value before any resource is made."""

import re
from collections.abc import Mapping

from aws_cdk import Token

from feedweir.errors import InvalidInput
from feedweir.jobs.assignment import MAX_DISPATCHERS
from feedweir.model.jobs import Lane


def check_email(address: str | None) -> None:
    if address and not Token.is_unresolved(address) and not re.fullmatch(r"[^\s@,;<>]+@[^\s@,;<>]+\.\w+", address):
        raise InvalidInput(f"cannot use {address!r}: expected one address, such as ops@example.org", "alarm_email")


def check_worker_caps(caps: Mapping[str, int]) -> None:
    for lane, cap in caps.items():
        if lane not in list(Lane):
            raise InvalidInput(f"no lane {lane!r}; there are {', '.join(Lane)}", "max_workers")
        if not 2 <= cap <= 1000:
            raise InvalidInput(f"cannot use {cap} for {lane}: expected 2 to 1000", "max_workers")


def check_dispatchers(dispatchers: int) -> None:
    if dispatchers not in range(1, MAX_DISPATCHERS + 1):
        raise InvalidInput(f"cannot use {dispatchers!r}: expected 1 to {MAX_DISPATCHERS}", "dispatchers")


def check_api(*, api: bool, public_routes: bool, api_keys: bool, api_rate: int) -> None:
    if public_routes and not api:
        raise InvalidInput("they are routes of the API, which `api` leaves out", "public_routes")
    if api_keys and not api:
        raise InvalidInput("they are keys to the API, which `api` leaves out", "api_keys")
    if not 1 <= api_rate <= 2500:
        raise InvalidInput(f"cannot use {api_rate}: expected 1 to 2500", "api_rate")
