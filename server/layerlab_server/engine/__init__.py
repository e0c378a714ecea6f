"""Runs the core on a large call: in blocks that fit the processor's cache, on all cores, in bounded memory.

Start at `rows`. Blocks depend on shapes alone, so the number of cores never changes a result.
"""
