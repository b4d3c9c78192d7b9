"""The recipe for `cluster`."""
