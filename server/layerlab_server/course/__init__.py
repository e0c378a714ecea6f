"""Assignments, submissions and grades: the rules and their storage."""
