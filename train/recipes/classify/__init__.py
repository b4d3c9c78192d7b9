"""How the matcher is trained."""
