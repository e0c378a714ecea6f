def sprungfunktion(netzeingabe):
    """Heaviside-Funktion: das Neuron feuert oder nicht."""
    return 1.0 if netzeingabe > 0 else -1.0
