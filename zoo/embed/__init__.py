"""Word vectors and text vectors."""
