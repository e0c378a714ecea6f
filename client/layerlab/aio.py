"""The compute calls for asyncio: `async with layerlab.aio.connect() as lab: y = await lab.forward(net, x)`."""

import asyncio
import functools
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import layerlab as sync
from layerlab.transport.stream import Cancellation, cancellation

P = ParamSpec("P")
T = TypeVar("T")

_CALLS_AT_ONCE = 32


def _awaitable(call: Callable[Concatenate[sync.Lab, P], T]) -> Callable[Concatenate["Lab", P], Coroutine[Any, Any, T]]:
    @functools.wraps(call)
    async def method(self: "Lab", /, *args: P.args, **kwargs: P.kwargs) -> T:
        scope = Cancellation()

        def work() -> T:
            cancellation.set(scope)
            return call(self._opening.result(), *args, **kwargs)

        try:
            return await self._in_thread(work)
        except asyncio.CancelledError:
            scope.cancel()
            raise

    return method


class Lab:
    """Runs the calls of `layerlab.Lab` in threads, so that not even copying a large array holds up the event loop."""

    def __init__(self, open_lab: Callable[[], sync.Lab]) -> None:
        self._threads = ThreadPoolExecutor(_CALLS_AT_ONCE, "layerlab")
        self._opening = self._threads.submit(open_lab)

    forward = _awaitable(sync.Lab.forward)
    backward = _awaitable(sync.Lab.backward)
    forward_many = _awaitable(sync.Lab.forward_many)
    backward_many = _awaitable(sync.Lab.backward_many)
    trace = _awaitable(sync.Lab.trace)
    param_count = _awaitable(sync.Lab.param_count)
    init = _awaitable(sync.Lab.init)
    upload = _awaitable(sync.Lab.upload)
    collapse = _awaitable(sync.Lab.collapse)
    loss = _awaitable(sync.Lab.loss)

    async def close(self) -> None:
        # Not in our own threads, which may all be busy with the calls that this is to end.
        await asyncio.to_thread(lambda: self._opening.result().close())

    async def __aenter__(self) -> Self:
        await self._in_thread(self._opening.result)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def _in_thread(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work)


def _opener(connect_sync: Callable[P, sync.Lab]) -> Callable[P, Lab]:
    def connect(*args: P.args, **kwargs: P.kwargs) -> Lab:
        """Takes what `layerlab.connect` takes. Await it, or use it in `async with`."""
        return Lab(lambda: connect_sync(*args, **kwargs))

    return connect


connect = _opener(sync.connect)
