"""News value: five factors with their evidence, and a score from them."""
