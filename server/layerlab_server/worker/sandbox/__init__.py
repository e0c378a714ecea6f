"""Runs code that nobody trusts, on Linux. It knows no right answer, and imports neither the judge nor the core."""
