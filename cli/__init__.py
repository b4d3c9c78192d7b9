"""The `newszoo` command."""
