"""A recipe for each task."""
