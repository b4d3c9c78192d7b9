"""Fuzzy k-modes clusters of a table's rows."""
