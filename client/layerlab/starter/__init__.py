"""What `layerlab new` writes. Each exercise is a `draft`, perhaps found in the instructor's `solution`.

`draft` also writes the assignment file, and `notebook` the students' starter.
"""
