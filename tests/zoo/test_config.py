import pytest
from synthetic import ROOT

from newszoo import InputError
from newszoo.classify.config import ClassifyConfig
from newszoo.config import read_settings
from newszoo.registry import TASKS, Task


def test_typed_values_become_settings():
    config = ClassifyConfig.resolve({"epochs": "3", "features": "headline, topic", "merge_labels": "false"})
    assert (config.preset, config.epochs, config.features, config.merge_labels) == (
        "fast",
        3,
        ("headline", "topic"),
        False,
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"preset": "slow"}, "Choose from 'fast', 'paper', 'esim'"),
        ({"members": 2}, "members = 2.*3"),
        ({"ngram_rate": "nan"}, "finite"),
        ({"preset": "paper", "features": "whole_text"}, "needs another"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        ClassifyConfig.resolve(settings)


@pytest.mark.parametrize(
    ("name", "text"), [("a.toml", "epochs = 3"), ("a.JSON", '{"epochs": 3}'), ("a.yaml", "epochs: 3")]
)
def test_config_files(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8-sig")
    assert read_settings(tmp_path / name) == {"epochs": 3}


@pytest.mark.parametrize("task", TASKS)
def test_the_manual_lists_every_setting_with_its_default(task):
    manual = (ROOT / "docs" / "settings.md").read_text("utf-8")
    for name, field in Task(task).config.model_fields.items():
        is_number = isinstance(field.default, int | float)
        assert f"| `{name}` | {str(field.default).lower() if is_number else ''}" in manual
