#!/usr/bin/env bash
# Gradescope runs this once, when it builds the image.
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}

# The image's Python is too old for layerlab and Gradescope's own harness needs it, so a newer one goes beside it.
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m pip install --quiet --target "$tools" 'py-rattler==0.30.*'
PYTHONPATH=$tools python3 - "$root/python" "$tools/cache" <<'END'
import asyncio, os, pathlib, sys
import rattler

async def install(prefix, cache):
    packages = await rattler.solve(["conda-forge"], ["python 3.12.*", "pip"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, prefix, cache_dir=pathlib.Path(cache), show_progress=False)

asyncio.run(install(*sys.argv[1:]))
os._exit(0)  # rattler's threads can crash an interpreter that shuts down in the ordinary way
END

"$root/python/bin/python" -I -m pip install --quiet --no-cache-dir "$root"/source/layerlab-*.whl
