"""How the networks that predict counts are trained."""
