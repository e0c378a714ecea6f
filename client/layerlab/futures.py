"""Carries the outcome of work from one thread to another, where an executor's threads will not do."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def settle(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except BaseException as failure:
        future.set_exception(failure)
