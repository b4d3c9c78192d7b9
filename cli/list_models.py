"""`newszoo list`."""

import sys

from newszoo.cli.options import Catalogue, Token
from newszoo.cli.output import emit


def list_models(catalogue: Catalogue = None, token: Token = None) -> None:
    """List the pretrained models that can be used by name."""
    from newszoo import hub

    entries = hub.catalogue(catalogue, token)
    if sys.stdout.isatty():
        for entry in entries:
            scores = [f"{name} {score:.3f}" for name, score in entry["scores"].items()]
            entry |= {"size": f"{entry['size'] / 1e6:.1f} MB", "scores": scores}
    emit(entries)
