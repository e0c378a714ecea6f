"""What `layerlab new` writes: an assignment file and a starter notebook."""
