"""`python -m newszoo`, which is how a launcher such as torchrun starts the command."""

from runpy import run_module

run_module("newszoo.cli.main", run_name="__main__")
