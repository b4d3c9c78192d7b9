"""How much an item will be discussed, from its attributes."""
