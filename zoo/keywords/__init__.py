"""Keywords and key sentences."""
