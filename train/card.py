"""The model card, written from the run."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from newszoo.manifest import Manifest


def model_card(manifest: Manifest, description: str) -> str:
    sections = [
        f"---\nlibrary_name: newszoo\ntags: [news, onnx, {manifest.task}]\n---",
        f"# A newszoo `{manifest.task}` model, preset `{manifest.config['preset']}`",
        description,
        "```sh\nnewszoo predict THIS_FOLDER your-table.csv\n```",
        "## Data",
        _table(("", "value"), _plain(manifest.data).items()),
    ]
    if dev := manifest.scores.get("dev"):
        baseline = dev.get("baseline", {})
        rows = [(name, value, baseline.get(name, "")) for name, value in _plain(dev).items()]
        sections += [
            "## Dev scores",
            "These rows chose the epoch and the calibration, and had not been trained on when they were scored.",
            _table(("", "this model", baseline.get("name", "baseline")), rows),
        ]
    if manifest.labels:
        sections += ["## Labels", _table(("name", "explanation"), ((x.name, x.explanation) for x in manifest.labels))]
    sections += ["## Settings", _table(("", "value"), manifest.config.items())]
    return "\n\n".join(sections) + "\n"


def _plain(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if not isinstance(value, dict | list)}


def _table(header: tuple[str, ...], rows: Iterable[Iterable[Any]]) -> str:
    lines = [header, ["---"] * len(header), *([_cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any) -> str:
    """Users' labels stay text, whatever Markdown or HTML they spell."""
    text = f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())
    return re.sub(r"[\\`*\[\]<>|&!~]", lambda mark: f"&#{ord(mark[0])};", text)
