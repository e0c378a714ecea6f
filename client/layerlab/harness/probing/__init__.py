"""Tries plans on a case whose sizes all differ, and keeps those under which the code runs and the shapes fit.

Start at `entry.try_entry`. `forward` searches for how to build and call the layer, `backward` completes each plan
that it finds, and both run their plans on a `bench`.
"""
