"""The word2vec file formats. A name that ends in `.bin` means the binary one; either may be gzipped."""

import gzip
import logging
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from newszoo.errors import InputError
from newszoo.tables.writer import replacing

log = logging.getLogger(__name__)
SUFFIXES = (".txt", ".vec", ".bin")
MOST_WIDTH = 1024


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _open(path: Path, named: Path, mode: str) -> Any:
    return gzip.open(path, mode, compresslevel=1) if named.suffix.lower() == ".gz" else path.open(mode)


def write_vectors(path: Path, words: Sequence[str], vectors: np.ndarray) -> None:
    """The formats end a word at a space, so one inside a phrase becomes an underscore."""
    # Nine digits give back the same float32.
    pattern = " ".join(["%.9g"] * vectors.shape[1])
    with replacing(path) as partial, _open(partial, path, "wb") as file:
        file.write(f"{len(words)} {vectors.shape[1]}\n".encode())
        for word, row in zip(words, vectors.astype("<f4"), strict=True):
            numbers = row.tobytes() if suffix_of(path) == ".bin" else (pattern % tuple(row.tolist())).encode()
            file.write(b"%s %s\n" % (word.replace(" ", "_").encode(), numbers))


def read_vectors(path: Path, most: int) -> tuple[list[str], np.ndarray]:
    """The first `most` distinct words, which are the commonest. A text file may lack its header, as GloVe's do."""
    found: dict[str, np.ndarray] = {}
    try:
        with _open(path, path, "rb") as file:
            first = file.readline(1 << 20).removeprefix(b"\xef\xbb\xbf")
            fields = first.split()
            has_header = len(fields) == 2 and all(map(bytes.isdigit, fields))
            promised, width = map(int, fields) if has_header else (None, len(fields) - 1)
            if not 2 <= width <= MOST_WIDTH or (suffix_of(path) == ".bin" and not has_header):
                raise ValueError(f"the first line must give the number of words and a width of 2 to {MOST_WIDTH}")
            if suffix_of(path) == ".bin":
                entries = _binary_entries(file, width)
            else:
                entries = _text_entries(chain([b"" if has_header else first], file), width)
            read = 0
            for read, (word, vector) in enumerate(islice(entries, most), 1):
                if not np.isfinite(vector).all():
                    raise ValueError(f"the vector of word {read} is not finite")
                found.setdefault(word.decode(), vector)
            if read == most and (promised or most + 1) > most and next(entries, None):
                log.warning("%s: kept the first %d words; --set max_words=N keeps more", path, most)
            elif promised not in (None, read) or not read:
                raise ValueError(f"it has {read:,} words, where its header says {promised:,}")
    except UnicodeError:
        raise InputError(f"{path}: word {len(found) + 1} is not UTF-8. Save the file again as UTF-8.") from None
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path} is no whole word2vec file: {error}. A text one is UTF-8, and a binary one's name ends in .bin."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    if len(found) < read:
        log.warning("%s: skipped %d repeats of a word", path, read - len(found))
    return list(found), np.array(list(found.values()), np.float32)


def _text_entries(lines: Iterator[bytes], width: int) -> Iterator[tuple[bytes, np.ndarray]]:
    for number, line in enumerate(lines, 1):
        if fields := line.rsplit(maxsplit=width):
            try:
                yield fields[0].strip(), np.array(fields[1:], np.float32).reshape(width)
            except ValueError:
                raise ValueError(f"line {number} is not a word and {width} numbers") from None


def _binary_entries(file: IO[bytes], width: int) -> Iterator[tuple[bytes, np.ndarray]]:
    data, at, size = b"", 0, 4 * width
    while more := file.read(1 << 20):
        data, at = data[at:] + more, 0
        while 0 <= (space := data.find(b" ", at)) < len(data) - size:
            yield data[at:space].replace(b"\n", b""), np.frombuffer(data[space + 1 : space + 1 + size], "<f4")
            at = space + 1 + size
        if len(data) - at > 1 << 20:
            return
