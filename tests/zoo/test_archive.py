import json
import os
import subprocess
import sys

import psutil
import pyarrow as pa
import pyarrow.parquet
import pytest
from serving import STORED
from synthetic import NEWSZOO, opinions, run, write_jsonl

import newszoo
from newszoo import InputError
from newszoo.archive import predict_archive
from newszoo.cli.predict import with_ray_address

MODEL = STORED / "sentiment-1"


def test_a_worker_is_killed_midway_and_no_row_is_lost_or_doubled(tmp_path):
    rows = [{"id": f"{number:06}", "text": row["text"] * 8} for number, row in enumerate(opinions(90_000))]
    pa.parquet.write_table(pa.Table.from_pylist(rows[:60_000]), tmp_path / "a.parquet")
    write_jsonl(tmp_path / "b.jsonl", [*rows[60_000:], {"text": "精彩"}])
    (tmp_path / "_SUCCESS").touch()
    with subprocess.Popen([NEWSZOO, "predict", MODEL, "--ray", tmp_path], stdout=subprocess.PIPE) as process:
        lines = [process.stdout.readline()]
        workers = [x for x in psutil.Process(process.pid).children(recursive=True) if "_Scorer" in "".join(x.cmdline())]
        assert workers
        for worker in workers:
            worker.kill()
        lines += process.stdout
    found, expected = (
        list(map(json.loads, lines)),
        newszoo.load(MODEL).predict([*rows, {"id": "b.jsonl:30001", "text": "精彩"}]),
    )
    assert (process.returncode, found) == (0, expected)


@pytest.mark.slow
def test_a_bad_row_is_named_and_nothing_is_written(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "a"}\n{"text": {}}\n')
    result = run("predict", MODEL, tmp_path / "in.jsonl", "--out", tmp_path / "out.csv", "--ray")
    assert (result.returncode, "in.jsonl, line 2" in result.stderr, (tmp_path / "out.csv").exists()) == (2, True, False)


def test_what_ray_cannot_score_is_refused(tmp_path):
    (tmp_path / "notes.doc").touch()
    for model, cause in ((MODEL, "notes.doc is no table"), ("value-zh", "whole table")):
        with pytest.raises(InputError, match=cause):
            predict_archive(newszoo.load(model), tmp_path)
    assert with_ray_address(["--ray", "head:6379", "--ray", "a.jsonl"]) == [
        "--ray",
        "head:6379",
        "--ray=local",
        "a.jsonl",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's memory figures")
def test_a_plain_prediction_streams_in_constant_memory(tmp_path):
    def peak(count):
        file = write_jsonl(tmp_path / "in.jsonl", [{"text": "报道写得很精彩" * 10}] * count)
        with subprocess.Popen([NEWSZOO, "predict", MODEL, file], stdout=subprocess.PIPE) as process:
            for _ in range(count - 2_500):
                process.stdout.readline()
            used = psutil.Process(process.pid).memory_info().rss
            process.stdout.read()
        return used, os.path.getsize(file)

    (small, _), (large, size) = peak(10_000), peak(100_000)
    assert large - small < size / 2
