"""Thin servicers, and what stands before them: authentication and limits."""
