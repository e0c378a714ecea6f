"""A class graded in one command: from a download to grades, feedback pages and a report."""
