"""Who is calling, and whether they are calling too often."""

import hmac
import threading
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from layerlab_server.errors import Refusal

if TYPE_CHECKING:
    from layerlab_server.course.database import Database
    from layerlab_server.course.tokens import Caller

Metadata = Iterable[tuple[str, str | bytes]]

_TRUST_SECONDS = 2  # how long a revoked token can still compute
_DEFAULT_COURSE, _OPERATOR = "default", "(operator)"


class Authenticator:
    def __init__(self, database: Callable[[], "Database"], operator_token: str | None) -> None:
        """The database is asked for only when a token must be looked up."""
        self._database, self._operator_token = database, operator_token
        self._trusted_until: dict[str, float] = {}
        self._appointing = threading.Lock()

    def anyone(self, metadata: Metadata) -> None:
        """Any live token will do."""
        token = _bearer(metadata)
        if not self._is_operator(token) and self._trusted_until.get(token, 0) < time.monotonic():
            self._trusted_until.pop(token, None)
            self._holder(token)
            self._trusted_until[token] = time.monotonic() + _TRUST_SECONDS

    def member(self, metadata: Metadata) -> "Caller":
        """Always looked up, so that a revoked token reads no grade."""
        token = _bearer(metadata)
        if self._is_operator(token):
            with self._appointing:
                return self._operator
        if caller := self._holder(token):
            return caller
        message = "This token is for computing and checking only. Ask your instructor for your own invitation link."
        raise Refusal("PERMISSION_DENIED", "NOT_A_MEMBER", message)

    def _is_operator(self, token: str) -> bool:
        return self._operator_token is not None and hmac.compare_digest(token.encode(), self._operator_token.encode())

    @cached_property
    def _operator(self) -> "Caller":
        from layerlab_server.course import roster

        with self._database().writing() as connection:
            return roster.appoint(connection, _DEFAULT_COURSE, _OPERATOR)

    def _holder(self, token: str) -> "Caller | None":
        from layerlab_server.course import tokens

        with self._database().reading() as connection:
            return tokens.holder(connection, token)


def _bearer(metadata: Metadata) -> str:
    for key, value in metadata:
        if key == "authorization" and isinstance(value, str):
            scheme, _, token = value.partition(" ")
            if scheme.lower() == "bearer" and token.strip():
                return token.strip()
    message = "This call needs a token: connect with your invitation link, or send `authorization: Bearer TOKEN`."
    raise Refusal("UNAUTHENTICATED", "NO_TOKEN", message)


class RateLimit:
    """Each member may make `burst` calls at once, and earns another every `interval` seconds."""

    def __init__(self, what: str, burst: int, interval: float) -> None:
        self._what, self._burst, self._interval = what, burst, interval
        self._paid_off: dict[int, float] = {}  # when each member's allowance will be whole again
        self._lock = threading.Lock()

    def take(self, member_id: int) -> None:
        now = time.monotonic()
        with self._lock:
            paid_off = max(self._paid_off.get(member_id, now), now) + self._interval
            wait = paid_off - now - self._burst * self._interval
            if wait > 0:
                rule = f"{self._burst} at once, then {60 / self._interval:g} a minute"
                message = f"Too many {self._what}: each student may make {rule}. Try again in {wait:.1f} s."
                raise Refusal("RESOURCE_EXHAUSTED", "RATE_LIMITED", message, retry_after=wait)
            self._paid_off[member_id] = paid_off
