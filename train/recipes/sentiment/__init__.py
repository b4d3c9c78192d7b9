"""Train a sentiment model."""
