"""Open an encoder from the Hugging Face Hub or a folder. No code of its own is run, and no pickle is read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from newszoo import limits
from newszoo.encoders.backbone import Backbone, Pooling, plain_config
from newszoo.encoders.config import EncoderSettings
from newszoo.encoders.tokens import Tokens
from newszoo.errors import InputError
from newszoo.hub.places import hub_error

POOLING = "1_Pooling/config.json"
FILES = ["config.json", "*token*.json", "vocab.*", "merges.txt", "*piece*.model", "model*.safetensors*", POOLING]
OTHERS = ["onnx/*", "openvino/*"]


def open_encoder(name: str, settings: EncoderSettings) -> Backbone:
    folder = _folder(name)
    if not any(folder.glob("model*.safetensors")):
        raise InputError(
            f"{name} has no model.safetensors, and pickled weights are never read. "
            "Choose a revision that has it (NAME@REVISION), or save the model again with transformers."
        )
    try:
        with _quiet():
            backbone = _load(folder, name, settings)
            backbone.vectors(["newszoo"])
    except InputError:
        raise
    except Exception as error:  # The errors of transformers share no narrower base.
        raise InputError(f"{name} is no text encoder that can be read ({error}). Choose another.") from None
    return backbone


def _folder(name: str) -> Path:
    from huggingface_hub import snapshot_download

    # A mistyped path in a folder that exists is never sent to the Hub.
    if (path := Path(name).expanduser()).is_dir():
        return path
    repository, _, revision = name.removeprefix("hf://").partition("@")
    if path.is_absolute() or repository.count("/") > 1 or ("/" in repository and path.parent.is_dir()):
        raise InputError(f"{name}: there is no such folder. Give an encoder's folder, or its name on the Hub.")
    try:
        return Path(
            snapshot_download(repository, revision=revision or None, allow_patterns=FILES, ignore_patterns=OTHERS)
        )
    except Exception as error:  # The client's errors share no narrower base.
        cause: Any = error.__cause__ if hasattr(error.__cause__, "response") else error
        raise hub_error(f"the encoder {name}", cause) from None


def _load(folder: Path, name: str, settings: EncoderSettings) -> Backbone:
    from transformers import AutoModel, AutoTokenizer

    config = plain_config(json.loads((folder / "config.json").read_bytes()))
    if config.is_encoder_decoder:
        raise InputError(f"{name} has a decoder too. Choose an encoder, such as BERT.")
    if settings.layers:
        if settings.layers > config.num_hidden_layers:
            raise InputError(f"{name} has {config.num_hidden_layers} layers. Set layers to that or fewer.")
        config.num_hidden_layers = settings.layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[: settings.layers]
    safely: dict[str, Any] = {"config": config, "trust_remote_code": False, "local_files_only": True}
    model, report = AutoModel.from_pretrained(
        folder, use_safetensors=True, attn_implementation="eager", output_loading_info=True, **safely
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler")):
        raise InputError(f"{name} lacks weights that its config asks for, such as {missing[0]}. Get it again.")
    if model.num_parameters() > limits.ENCODER_WEIGHTS:
        raise InputError(
            f"{name} has {model.num_parameters():,} weights, over the limit of {limits.ENCODER_WEIGHTS:,} that "
            "one ONNX file holds. Keep its first layers with --set layers=N."
        )
    given = AutoTokenizer.from_pretrained(folder, **safely)
    # RoBERTa's kind spends two positions on padding.
    room = min(given.model_max_length, getattr(config, "max_position_embeddings", 1 << 20) - 2)
    tokenizer = given.backend_tokenizer
    if tokenizer.get_vocab_size() <= len(given.all_special_ids):
        raise InputError(f"{name} has no tokenizer. Add its tokenizer.json to the folder.")
    tokenizer.enable_truncation(min(settings.max_tokens, room))
    tokenizer.enable_padding(pad_id=given.pad_token_id or 0, pad_token=given.pad_token or "[PAD]")
    return Backbone(model.eval(), Tokens(tokenizer.to_str().encode()), _pooling(folder))


def _pooling(folder: Path) -> Pooling:
    """A sentence-transformers model says how it was trained to pool."""
    fields = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
    return "first" if fields.get("pooling_mode_cls_token") or fields.get("pooling_mode") == "cls" else "mean"


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers would list every weight that is left out on purpose."""
    from transformers.utils import logging

    level, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if has_bars:
            logging.enable_progress_bar()
