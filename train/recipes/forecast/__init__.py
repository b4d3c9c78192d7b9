"""The recipe for `forecast`."""
