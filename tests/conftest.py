import gc
import os
import shutil
from functools import cache

import pytest
from synthetic import SMALL, VECTORS, articles, tiny_encoder

import newszoo

os.environ["HF_HUB_OFFLINE"] = "1"
# Tests run side by side, where threads that wait for each other would only spin.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("NEWSZOO_CATALOGUE", None)
gc.set_threshold(50_000)
FROM_ENCODER = ("transformer", "distilled")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["NEWSZOO_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoders") / "tiny")


def pytest_configure(config):
    # The other tests compare exact results, which only a CPU gives.
    if config.option.markexpr != "gpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device, and pytest -m gpu")


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A classifier of the planted pattern for a preset, trained once."""

    @cache
    def train(preset):
        out = tmp_path_factory.mktemp("models") / preset
        return newszoo.train.fit("classify", articles(240), dev=articles(90, 1), out=out, preset=preset, **SMALL)

    return train


@pytest.fixture(scope="session")
def zoo(tmp_path_factory, request):
    """A model of any task and preset on 240 rows of a planted pattern, trained once."""

    @cache
    def train(task, preset, rows, settings):
        out = tmp_path_factory.mktemp(task) / "model"
        given = {"encoder": request.getfixturevalue("encoder"), "layers": 1} if preset in FROM_ENCODER else {}
        return newszoo.train.fit(task, rows(240, 0), out=out, preset=preset, **given, **dict(settings))

    return lambda task, preset, rows, **settings: train(task, preset, rows, tuple(settings.items()))


@pytest.fixture(scope="session")
def vectors(zoo):
    return lambda preset="skipgram": zoo("embed", preset, articles, **VECTORS)


@pytest.fixture(scope="session")
def fast(trained):
    return trained("fast")


@pytest.fixture(scope="session", params=["fast", pytest.param("paper", marks=pytest.mark.slow), "esim"])
def model(request, trained):
    """A classifier of each preset that reads raw text."""
    return trained(request.param)


@pytest.fixture
def copied(fast, tmp_path):
    return shutil.copytree(fast.checkpoint.folder, tmp_path / "copy")


@pytest.fixture
def fit(tmp_path):
    def train(data, out="model", **options):
        return newszoo.train.fit("classify", data, out=tmp_path / out, **{**SMALL, **options})

    return train


@pytest.fixture(scope="session")
def without_training(tmp_path_factory, _own_cache):
    """An environment in which the `train` extra's packages cannot be found."""
    hidden = ["torch", "accelerate", "datasets", "onnx", "onnxscript", "opencc", "safetensors", "pyarrow"]
    hidden += ["transformers", "sklearn"]
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({hidden}))\n")
    return {**os.environ, "PYTHONPATH": str(site)}
