"""The files that people and outside systems hand us, and those that we hand back."""
