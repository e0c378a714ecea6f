"""A live course from the client's side. Start at `client`, which is `lab.course`.

`work` reads the files that a student hands in, and `practice` scores them here. A result is shown as a `scorecard`,
or as a row of a `listing`.
"""
