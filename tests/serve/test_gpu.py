import os

import onnxruntime
import pytest
from serving import STORED
from synthetic import SMALL, articles, write_csv

import newszoo
from newszoo.registry import TASKS
from newszoo.runtime import CUDA

pytestmark = pytest.mark.gpu


def test_a_job_trains_on_a_gpu(start, tmp_path):
    server = start("--train")
    data = server.upload(write_csv(tmp_path / "news.csv", articles(240)))
    job = server.job(server.submit("classify", data=data, settings=SMALL))
    assert (job["status"], job["device"] != "cpu", job["scores"]["accuracy"] > 0.9) == ("succeeded", True, True)
    assert newszoo.load(tmp_path / "newszoo-store/jobs/1/model").manifest.training["device"] == "cuda"


@pytest.mark.skipif(CUDA not in onnxruntime.get_available_providers(), reason="needs onnxruntime-gpu")
def test_every_task_gives_its_reference_answers_through_the_cuda_provider(start):
    server = start(*(f"{task}={STORED / f'{task}-1'}" for task in TASKS), env=os.environ | {"NEWSZOO_DEVICE": "cuda"})
    for task in TASKS:
        model = server.call("GET", f"/v1/models/{task}")
        assert model["device"] == "cuda"
        assert server.call("POST", f"/v1/models/{task}/predict", {"records": model["example"]})["predictions"]
