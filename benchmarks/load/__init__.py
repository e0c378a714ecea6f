"""Puts real servers under load on loopback. Each scenario prints its figures, and yields what went wrong."""
