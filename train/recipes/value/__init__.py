"""Train a model of news value."""
