"""The bound on memory for callers who keep no limit.

gRPC gathers all of a message before it shows its size, and has no limit for one method or for the sum of all calls.
So the process's own size is watched. Cancelling a call frees what it has sent, and any call can be repeated.
"""

import logging
import threading

import grpc

from layerlab.transport.wire import MIB
from layerlab_server.rpc.tuning import release_memory

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.05


class Ceiling:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._calls: set[grpc.ServicerContext] = set()
        self._stopped = threading.Event()

    def cover(self, context: grpc.ServicerContext) -> None:
        """Until the call ends."""
        self._calls.add(context)
        if not context.add_callback(lambda: self._calls.discard(context)):
            self._calls.discard(context)

    def start(self) -> None:
        threading.Thread(target=self._watch, name="ceiling", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        import psutil  # here, so that the first caller does not wait for it

        process = psutil.Process()
        while not self._stopped.wait(_TICK_SECONDS):
            if process.memory_info().rss <= self._limit:
                continue
            release_memory()
            if process.memory_info().rss > self._limit and (calls := self._calls.copy()):
                for context in calls:
                    context.cancel()
                log.warning("memory passed %d MiB: cancelled %d open calls", self._limit // MIB, len(calls))
