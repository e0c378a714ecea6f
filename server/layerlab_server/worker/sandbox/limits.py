"""Apart from the rest of the sandbox, so that it can be imported on any system."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """What one exercise may use. An ordinary answer takes a few milliseconds and a few megabytes."""

    cpu_seconds: float = 2
    wall_seconds: float = 5
    memory_megabytes: int = 512
