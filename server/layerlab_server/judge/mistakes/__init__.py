"""The mistakes of each kind of exercise. Each is a small wrong implementation and a sentence.

`catalogue` shows how one is written down. `shared` holds those that any layer can make.
"""
