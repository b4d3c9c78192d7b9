"""The recipe for `similar`."""
