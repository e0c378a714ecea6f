"""Prometheus metrics. The library adds the process's own: memory, processor time and open files."""

import logging

import prometheus_client as prometheus

from layerlab.transport.address import Endpoint
from layerlab_server.errors import Refusal
from layerlab_server.rpc.gate import Observer

log = logging.getLogger(__name__)

_BUCKETS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)


def serve(where: Endpoint) -> Observer:
    calls = prometheus.Counter("layerlab_calls", "Calls answered, unary or on a stream", ["method", "code"])
    seconds = prometheus.Histogram("layerlab_call_seconds", "Time to answer a call", ["method"], buckets=_BUCKETS)
    try:
        server, _ = prometheus.start_http_server(where.port, where.host)
    except OSError as failure:
        raise Refusal("FAILED_PRECONDITION", "CANNOT_LISTEN", f"Cannot serve metrics on {where}: {failure}") from None
    log.info("metrics at http://%s/metrics", where._replace(port=server.server_port))

    def observe(method: str, code: str, elapsed: float) -> None:
        calls.labels(method, code).inc()
        seconds.labels(method).observe(elapsed)

    return observe
