"""Everything that the SDK raises is an `Error`."""


class Error(Exception):
    """`reason` is a stable word such as SHAPE_MISMATCH, and `code` the name of the gRPC status, if there was one."""

    def __init__(
        self, message: str, reason: str = "UNKNOWN", *, code: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.message, self.reason, self.code, self.retry_after = message, reason, code, retry_after


class InvalidInput(Error, ValueError):
    """The call cannot succeed as it was made."""


class Unavailable(Error, ConnectionError):
    """The server could not be reached, or stayed too busy. The same call may succeed later."""


class Timeout(Error, TimeoutError):
    """The call did not end within its deadline."""


def from_status(code: str, reason: str, message: str, retry_after: float | None = None) -> Error:
    kinds: dict[str, type[Error]] = {
        "INVALID_ARGUMENT": InvalidInput,
        "UNAVAILABLE": Unavailable,
        "DEADLINE_EXCEEDED": Timeout,
    }
    kind = Unavailable if reason == "OVERLOADED" else kinds.get(code, Error)
    return kind(message, reason or code, code=code, retry_after=retry_after)
