"""The mistakes of each kind of exercise. Each is a small wrong implementation and a sentence."""
