"""Gradescope: `archive` builds the autograder's zip, and `results` runs inside it."""
