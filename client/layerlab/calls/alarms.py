"""Lets an autograder's time limit end a check. The harness would take its exception for one of the learner's."""

import signal
import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGALRM", "SIGVTALRM", "SIGPROF", "SIGINT", "SIGTERM")]


class _Carrier(BaseException):
    """Passes every `except Exception`, with what a handler raised as its argument."""


def ended_by_alarms(call: Callable[P, T]) -> Callable[P, T]:
    """Whatever a signal handler raises during the call, the call raises."""

    @wraps(call)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
        if threading.current_thread() is not threading.main_thread():
            return call(*arguments, **keywords)
        wrapped = {}
        try:
            try:
                for number in _SIGNALS:
                    if callable(handler := signal.getsignal(number)) and handler is not signal.default_int_handler:
                        wrapped[number] = partial(_carried, handler)
                        signal.signal(number, wrapped[number])
                return call(*arguments, **keywords)
            finally:
                _unwrap(wrapped)
        except _Carrier as carrier:
            _unwrap(wrapped)  # it may have cut that short
            raise carrier.args[0].with_traceback(carrier.__traceback__) from None

    return guarded


def _carried(handler: Callable[..., object], *arguments: object) -> None:
    try:
        handler(*arguments)
    except (Exception, SystemExit) as raised:
        raise _Carrier(raised) from None


def _unwrap(wrapped: dict[signal.Signals, partial[None]]) -> None:
    for number, wrapper in wrapped.items():
        (handler,) = wrapper.args
        if signal.getsignal(number) is wrapper:  # a handler may have set another
            signal.signal(number, handler)
