"""A live course from the client's side: its calls, practice runs and the showing of results."""
