"""Each kind of exercise's way of being called: which values its functions may take, and where its results show.

Start at `kind.Kind`, whose methods are the search's questions, and then `activation`, the shortest set of answers.
"""
