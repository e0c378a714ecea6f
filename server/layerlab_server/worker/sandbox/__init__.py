"""Runs code that nobody trusts, on Linux. It knows no right answer, and imports neither the judge nor the core.

Start at `process`, the trusted side, which asks the `forkserver` for a sandbox and calls `guest` in it over a
`channel`. `confinement` puts up the walls: `landlock` or `jail` for files, `seccomp` for system calls, and the
`limits`. `proof` tries them before any submission runs.
"""
