"""A head is a `transformer` classifier with a frozen encoder, less that encoder: small enough to ship.

python -m newszoo.train.heads HEAD ENCODER OUT joins the two again, and prints the cause if it cannot.
"""

import shutil
import sys
from pathlib import Path

from safetensors.torch import load_file, save_file

import newszoo
from newszoo.checkpoint import read_manifest
from newszoo.encoders.config import EncoderSettings
from newszoo.encoders.pretrained import open_encoder
from newszoo.errors import InputError
from newszoo.export.write import graphs_of, load_network, save_tensors
from newszoo.manifest import MANIFEST, TOKENIZER, WEIGHTS
from newszoo.train.run import add_files

PREFIX = "transformer.backbone."


def save_head(folder: Path) -> None:
    """Take out of a checkpoint's copy all that `join` makes again."""
    tensors = {name: each.clone() for name, each in load_file(folder / WEIGHTS).items() if not name.startswith(PREFIX)}
    save_file(tensors, folder / WEIGHTS)
    for path in (*folder.glob("*.onnx"), folder / TOKENIZER):
        path.unlink()


def join(head: Path, encoder: str, out: Path) -> None:
    """The result must give the reference answers that the head was stored with."""
    manifest = read_manifest(head, head)
    backbone = open_encoder(encoder, EncoderSettings(**manifest.config))
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(head, out, copy_function=shutil.copyfile)
    out.chmod(0o755)
    save_tensors(load_file(head / WEIGHTS) | backbone.state_dict(prefix=PREFIX), out, halved=True)
    files = graphs_of(load_network(out, manifest), shrunk=manifest.export["shrunk"])
    (out / MANIFEST).unlink()
    manifest.files = {}
    add_files(out, manifest, {**files, TOKENIZER: backbone.tokens.content})
    newszoo.load(out).replay()


if __name__ == "__main__":
    try:
        join(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
    except InputError as error:
        print(error)
        sys.exit(2)
