"""Train a model of comment usefulness."""
