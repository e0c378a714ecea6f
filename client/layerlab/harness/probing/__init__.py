"""Tries plans on a case whose sizes all differ, and keeps those under which the code runs and the shapes fit."""
