"""Loads a learner's code and calls it. Nothing here knows a right answer."""
