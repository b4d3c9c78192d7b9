"""Train a scorer of factors."""
