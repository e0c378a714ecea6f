"""Loads a learner's code and calls it. Nothing here knows a right answer.

Start at `run.attempt`. It takes a `scope.Scope` and the judge's cases, and returns a `records.Attempt`:

1. `source/` makes a scope of files, and `live/` one of objects in a running Python.
2. `find` lists the definitions that may be the layer. `names` and `glance` put the likeliest first.
3. `probing/` searches for ways to call each. `kinds/` says which to try, and `calling/` carries one out.
4. Each way that fits is run on every case and becomes a reading. The judge chooses among them.

An `adapter`, or a `program` in another language, takes the place of steps 2 and 3. `conventions`, `segments`,
`records` and `wording` are the vocabulary that the harness shares with the judge.
"""
