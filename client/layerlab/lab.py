"""What `connect()` returns. Its calls are in `layerlab.calls`, a class for each service."""

from typing import Self

from layerlab.calls.check import CheckCalls
from layerlab.calls.compute import ComputeCalls
from layerlab.calls.course import CourseCalls


class Lab(ComputeCalls, CheckCalls, CourseCalls):
    """A connection to a layerlab server. Threads may share one."""

    def close(self) -> None:
        """Ends the connection, and the private server if there is one."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Lab on {self._connection.name}>"
