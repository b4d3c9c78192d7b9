import csv
import json

import pytest

from newszoo import InputError
from newszoo.tables.writer import write_records

RECORDS = [
    {"id": "=1+1", "category": "@体育", "ranking": [{"score": 0.5}]},
    {"id": "-5", "category": None, "ranking": []},
]


def test_a_csv_file_opens_in_excel_with_no_formula(tmp_path):
    write_records(RECORDS, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1:] == [["'=1+1", "'@体育", '[{"score": 0.5}]'], ["-5", "", "[]"]]


def test_json_keeps_values_as_they_are(tmp_path):
    write_records(RECORDS, tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == RECORDS


def test_a_failure_leaves_the_old_file(tmp_path):
    def failing():
        yield RECORDS[0]
        raise InputError("broken row")

    (tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(InputError, match="broken row"):
        write_records(failing(), tmp_path / "out.jsonl")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.jsonl", "old")]


def test_nothing_is_written_into_a_checkpoint(copied):
    with pytest.raises(InputError, match="inside a checkpoint"):
        write_records(RECORDS, copied / "manifest.json")
