"""Uploaded stacks by digest. The one used longest ago goes first."""

import threading
from collections import OrderedDict

from layerlab_server.engine.network import Network
from layerlab_server.rpc.gate import too_large

_COPIED_SHARE = 1 / 32  # a stack that takes more of the cache is not worth keeping twice


class Cache:
    def __init__(self, capacity: int) -> None:
        self._capacity, self._used = capacity, 0
        self._networks: OrderedDict[str, Network] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, stack_id: str) -> Network | None:
        with self._lock:
            if network := self._networks.get(stack_id):
                self._networks.move_to_end(stack_id)
            return network

    def put(self, network: Network) -> str:
        if network.nbytes > self._capacity:
            raise too_large("The uploaded stack", network.nbytes, self._capacity)
        stack_id = network.digest()
        if stack_id not in self._networks and network.nbytes <= self._capacity * _COPIED_SHARE:
            network.copy_by_column()
        with self._lock:
            if self._networks.setdefault(stack_id, network) is network:
                self._used += network.nbytes
            self._networks.move_to_end(stack_id)
            while self._used > self._capacity:
                self._used -= self._networks.popitem(last=False)[1].nbytes
        return stack_id
