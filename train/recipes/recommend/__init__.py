"""Train a recommender."""
