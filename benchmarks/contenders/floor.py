"""The two things that no gRPC service in Python can do without: grpcio moving the bytes, and the matrix products."""

import os
import queue
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import grpc
from benchmarks.contenders.timing import Tasks, take_orders
from benchmarks.contenders.work import MANY, SIZES, work
from threadpoolctl import threadpool_limits

_THREADS = {"one thread": 1, "all threads": min(os.cpu_count() or 1, 255)}
_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


def traffic() -> dict[str, tuple[int, int]]:
    """Each task's bytes, there and back."""
    sizes = {}
    for size in SIZES:
        weight, bias, _, x, grad_output = work(size)
        sizes[f"forward {size}"] = x.nbytes, grad_output.nbytes
        sizes[f"backward {size}"] = x.nbytes + grad_output.nbytes, x.nbytes + weight.nbytes + bias.nbytes
    there, back = sizes["forward S"]
    return sizes | {"many": (MANY * there, MANY * back)}


def serve() -> None:
    """A request's bytes say with how many threads to do its products first, or 0 for an echo alone."""
    replies = {there: b"r" * back for there, back in traffic().values()}
    duties = {(there, n): products(task, n) for task, (there, _) in traffic().items() for n in _THREADS.values()}

    def echo(requests: Iterator[bytes], _: object) -> Iterator[bytes]:
        for request in requests:
            if request[0]:
                duties[len(request), request[0]]()
            yield replies[len(request)]

    server = grpc.server(ThreadPoolExecutor(1), options=_OPTIONS)
    methods = {"Echo": grpc.stream_stream_rpc_method_handler(echo)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Floor", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


def products(task: str, threads: int) -> Callable[[], None]:
    weight, _, _, x, grad = work(task.partition(" ")[2] or "S")
    pairs = [(x.repeat(MANY, axis=0) if task == "many" else x, weight.T)]
    if task.startswith("backward"):
        pairs += [(grad, weight), (grad.T, x)]

    def run() -> None:
        _set_threads(threads)
        for a, b in pairs:
            a.dot(b)

    return run


@lru_cache(1)
def _set_threads(threads: int) -> None:
    threadpool_limits(threads, "blas")


def main() -> None:
    server = subprocess.Popen([sys.executable, "-m", __spec__.name, "serve"], stdout=subprocess.PIPE)
    assert server.stdout
    channel = grpc.insecure_channel(f"127.0.0.1:{int(server.stdout.readline())}", _OPTIONS)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    replies = channel.stream_stream("/Floor/Echo")(iter(requests.get, None))

    def echo(request: bytes) -> None:
        requests.put(request)
        next(replies)

    tasks: Tasks = {}
    for task, (there, _) in traffic().items():
        tasks[f"echo {task}"] = {"stream": partial(echo, bytes(there))}
        tasks[f"products {task}"] = {name: products(task, count) for name, count in _THREADS.items()}
        tasks[f"both {task}"] = {name: partial(echo, bytes([count]) * there) for name, count in _THREADS.items()}
    take_orders(tasks)


if __name__ == "__main__":
    serve() if sys.argv[1:] else main()
