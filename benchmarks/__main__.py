"""python -m benchmarks [PART...]. docs/performance.md has the method."""

import compileall
import importlib
import os
import platform
import signal
from importlib.metadata import version

import click
from benchmarks.peers import ROOT

PARTS = ("serving", "grading", "features", "scale", "playground")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    """Measures layerlab, in all PARTS or the given ones."""
    # Some machines hold OpenBLAS to an older processor's code, and a server in the environment is not the default.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "LAYERLAB_ADDRESS"):
        os.environ.pop(name, None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or a frozen contender would be left behind
    for folder in ("client", "server"):  # as pip does for a package that is not installed for editing
        compileall.compile_dir(ROOT / folder, quiet=1)
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_info

    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "grpcio", "protobuf"))
    blas = ", ".join(f"{each['internal_api']} for {each.get('architecture')}" for each in threadpool_info())
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {libraries}, {blas}\n")
    for part in parts or PARTS:
        print(f"## {part.title()} (load average {os.getloadavg()[0]:.1f})\n", flush=True)
        importlib.import_module(f"benchmarks.{part}").run()


main()
