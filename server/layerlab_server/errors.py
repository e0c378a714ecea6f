"""The one error that every part of the server raises at a caller. `rpc` turns it into a status."""


class Refusal(Exception):
    def __init__(self, code: str, reason: str, message: str, retry_after: float | None = None) -> None:
        """`code` is the name of a gRPC status, and `reason` a stable word such as SHAPE_MISMATCH."""
        super().__init__(code, reason, message, retry_after)
        self.code, self.reason, self.message, self.retry_after = code, reason, message, retry_after

    def __str__(self) -> str:
        return self.message


def invalid(reason: str, message: str) -> Refusal:
    return Refusal("INVALID_ARGUMENT", reason, message)
