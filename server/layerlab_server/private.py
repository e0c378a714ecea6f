"""The process behind `layerlab.connect()`. It reads its orders from standard input, and ends when that closes."""

import json
import os
import shutil
import sys
import threading
from pathlib import Path

from layerlab.transport.address import Address, Endpoint
from layerlab_server.backend import Backend
from layerlab_server.rpc.server import Server
from layerlab_server.settings import Limits


def main() -> None:
    orders = json.loads(sys.stdin.buffer.readline())
    folder = Path(orders["folder"])
    backend = Backend(
        Path(orders["data_dir"] or folder / "data"),
        operator_token=orders["token"],
        link=lambda token: Address((Endpoint("127.0.0.1", port),), False, token).link(),
    )
    server = Server(backend, Limits(), wants_token=True)
    port = server.bind("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe from here on

    sys.stdin.buffer.read()
    # The server is not stopped: nobody waits for a reply, and gRPC would print its farewell in the caller's terminal.
    closing = threading.Thread(target=backend.close, daemon=True)
    closing.start()
    closing.join(5)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # without waiting for a product that nobody wants any more


if __name__ == "__main__":
    main()
