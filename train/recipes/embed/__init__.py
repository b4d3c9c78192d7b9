"""The recipe for `embed`."""
