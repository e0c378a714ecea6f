"""The maths, in NumPy and SciPy alone. Read `linear`, `activations`, `stack` and `losses`, in that order.

Every function takes float32 or float64 arrays, keeps their dtype (a mix gives float64) and leaves them untouched.
"""
