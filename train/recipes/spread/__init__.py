"""The recipe for `spread`."""
