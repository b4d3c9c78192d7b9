"""What a caller is told of a model."""

import re
from typing import Any

from newszoo.checkpoint import Checkpoint
from newszoo.manifest import CARD
from newszoo.serve.models import Served


def described(model: Served) -> dict[str, Any]:
    predictor, manifest = model.predictor, model.predictor.manifest
    return model.named | {
        "task": manifest.task,
        "labels": [label.name for label in manifest.labels],
        "multi_label": bool(manifest.config.get("multi_label")),
        "holds_user_data": manifest.holds_user_data,
        "device": "cuda" if len(predictor.session.get_providers()) > 1 else "cpu",
        "options": predictor.options.model_json_schema()["properties"],
        "example": model.reference["inputs"],
        "card": _card(predictor.checkpoint),
    }


def _card(checkpoint: Checkpoint) -> str:
    """As HTML, in which the card's own HTML, links and images stay text."""
    from markdown_it import MarkdownIt

    text = checkpoint.path(CARD).read_text("utf-8", "replace") if CARD in checkpoint.manifest.files else ""
    markdown = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
    return str(markdown.render(re.sub(r"\A---\n.*?\n---\n", "", text, flags=re.S)))
