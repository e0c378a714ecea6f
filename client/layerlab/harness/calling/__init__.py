"""The means of calling code whose conventions are unknown. Each module answers one question."""
