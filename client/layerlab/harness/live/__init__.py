"""`Live` is the `Scope` of objects that a learner hands over from a running Python. Start at `objects.py`."""

from layerlab.harness.live.objects import Live

__all__ = ["Live"]
