"""python -m benchmarks.load [SCENARIO...]. docs/performance.md has the method."""

import importlib
import os
import resource
import signal
import sys

import click

SECONDS = {"rush": 60, "overload": 60, "soak": 600, "failover": 60}


@click.command()
@click.argument("scenarios", nargs=-1, type=click.Choice(list(SECONDS)))
@click.option("--seconds", type=click.IntRange(10, 3600), help="For each scenario. Default 60, and 600 for soak.")
def main(scenarios: tuple[str, ...], seconds: int | None) -> None:
    """Runs all SCENARIOS or the given ones, on servers that it starts itself. Exits with 1 if one does not hold.

    It needs Linux, and for failover PostgreSQL's initdb on PATH.
    """
    for name in [name for name in os.environ if name.startswith("LAYERLAB_") and name != "LAYERLAB_SANDBOX"]:
        del os.environ[name]  # they may name a real server or database
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # every caller has a connection
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    faults = []
    for name in scenarios or SECONDS:
        print(f"## {name.title()} ({os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f})\n", flush=True)
        scenario = importlib.import_module(f"benchmarks.load.{name}")
        faults += [f"{name}: {fault}" for fault in scenario.run(seconds or SECONDS[name])]
    print(*faults or ["Everything held."], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
