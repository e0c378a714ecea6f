"""The files that people and outside systems hand us, and those that we hand back.

Start at `systems`, which tells whose a file is and leads to that system's own module. Every table is read by `table`,
whether a `roster`, `marks` or an LMS's `sheet` of grades, and `people` finds a student in it.
"""
