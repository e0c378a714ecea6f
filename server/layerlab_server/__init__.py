"""The layerlab server. `cli/serve.py` starts a public one, and `private.py` the one behind `layerlab.connect()`.

Imports run one way: `rpc` and `worker` → `course` → `judge` → `core`. To learn the maths, start at `core`; to follow
a call, at `rpc/server.py`, which has `engine` run the maths; to follow a submission, at `course`.
"""
