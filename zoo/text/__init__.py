"""Text handling shared by the tasks."""
