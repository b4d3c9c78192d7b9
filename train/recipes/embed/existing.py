"""Word vectors that exist: those of a checkpoint, or of a word2vec file."""

from pathlib import Path

import numpy as np

from newszoo.embed.predictor import load_vectors
from newszoo.embed.word2vec import read_vectors
from newszoo.hub.archives import stem_of
from newszoo.hub.places import is_remote


def is_vector_file(source: str) -> bool:
    """A missing path with an ending is taken for one too, as no name in the catalogue needs an ending."""
    path = Path(source).expanduser()
    return not (is_remote(source) or path.is_dir() or stem_of(path.name)) and (path.is_file() or bool(path.suffix))


def existing_vectors(source: str, most: int) -> tuple[list[str], np.ndarray]:
    return (
        read_vectors(Path(source).expanduser(), most) if is_vector_file(source) else load_vectors(source).word_vectors()
    )
