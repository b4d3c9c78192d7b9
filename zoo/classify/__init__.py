"""The siamese multi-feature matcher: an article goes to the category that it differs from least."""
