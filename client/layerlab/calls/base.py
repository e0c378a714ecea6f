from layerlab.transport.connection import Connection


class Calls:
    """What every group of calls is given."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
