"""Grades what is queued. From the outside in:

queue      takes batches from DBOS, and takes over those of a worker that has died
batch      runs each job in its `turns`, tries again after a failure, and stores the marks
grader     lends a job to one of the processes that `launcher` has started
examiner   in that process, draws the cases, has a `sandbox` run the code, and judges the `replies` and `stops`
"""
