"""The log of a server or a worker: one line for each event, on standard error."""

import logging


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """Neither a traceback nor a caller's text can start a line of its own, or steer the terminal."""
        return "".join(char if char.isprintable() else repr(char)[1:-1] for char in super().format(record))


def start_logging(level: str = "info") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("layerlab_server").setLevel(level.upper())
