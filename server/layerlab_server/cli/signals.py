"""How a long-running verb hears that it should stop."""

import signal
import time


class StopRequest:
    """SIGTERM or SIGINT, from the moment that this is made."""

    def __init__(self) -> None:
        self._made = False  # not an Event: the handler may interrupt a wait that holds its lock
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._note)

    def _note(self, *_: object) -> None:
        self._made = True

    def wait(self) -> None:
        while not self._made:
            time.sleep(0.05)  # a signal that lands on another thread would not end an endless wait
