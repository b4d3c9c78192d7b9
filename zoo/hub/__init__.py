"""Checkpoints from elsewhere: the catalogue, the Hugging Face Hub, URLs and archives."""

from newszoo.hub.catalogue import catalogue
from newszoo.hub.pulling import pull
from newszoo.hub.pushing import push

__all__ = ["catalogue", "pull", "push"]
