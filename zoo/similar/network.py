"""The learned part of an index is its word vectors."""

from newszoo.embed.network import EmbedNetwork

SimilarNetwork = EmbedNetwork
