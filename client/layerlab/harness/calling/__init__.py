"""The means of calling code whose conventions are unknown.

Start at `plan`: a `Plan` holds one answer to each question below. A `trial` builds and calls a layer by a plan, and
`observe` runs a whole case that way.

    Which function does what?           methods
    Which value goes to each argument?  arguments, supplies
    In what form is the data?           forms
    Where do the parameters go?         homes, handed
    Where do the gradients appear?      gradients

`paths` reads and writes inside a learner's objects; `faults` and `watch` tell what their code did.
"""
