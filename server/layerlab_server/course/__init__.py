"""Assignments, submissions and grades: the rules and their storage.

Start at `rules`, which works out a grade, and `tables`, the schema. Then follow a submission: `intake` stores it,
`dispatch` queues it, a worker takes it up through `jobs`, `marks` scores each exercise, `gradebook` reads the result,
and `disclosure` cuts that down to what the student may see. Staff's changes are in `assignments`, `roster` and
`adjustments`.

A function that takes a connection, a caller and a request is one RPC; `rpc/course.py` opens its transaction.
"""
