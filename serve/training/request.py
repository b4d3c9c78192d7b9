"""What a job is asked to do, and where in its folder everything lies."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from newszoo.manifest import CURVES as CURVES_FILE
from newszoo.manifest import LOGS

REQUEST, SETTINGS, CORRECTIONS, INPUTS = "request.json", "settings.json", "corrections.jsonl", "inputs"
TRAIN, DEV, HELD, SEEN, SPLIT = "train.jsonl", "dev.jsonl", "held-back.jsonl", "seen.bin", "split.json"
MODEL, SCORES, REPORT, LOG, LOCK = "model", "scores.json", "report.html", "log.txt", "lock"
CURVES = f"{MODEL}.run/{LOGS}/{CURVES_FILE}"
# The first line that each attempt logs.
STARTED = "Starting the job"
FURTHER_TABLES = ("categories", "unlabelled", "articles")
TABLES = ("data", "dev", "test", *FURTHER_TABLES)


class JobRequest(BaseModel):
    """Every table is the id of an upload."""

    model_config = ConfigDict(extra="forbid")

    task: str
    data: int | None = Field(None, description="The rows to train on.")
    dev: int | None = None
    test: int | None = Field(None, description="The rows to score on, in place of held-back ones.")
    categories: int | None = None
    unlabelled: int | None = None
    articles: int | None = None
    corrections: str | None = Field(None, description="A served model whose corrected rows are trained on too.")
    like: int | None = Field(None, description="An earlier job, whose tables and settings are taken.")
    columns: dict[str, str] = {}
    ignore: list[str] = []
    settings: dict[str, Any] = Field({}, description="Those of `--set`, and `preset`.")
    hold_back: float = Field(0.1, ge=0, le=0.5, description="The share of rows that is kept for comparing models.")
    name: str = Field("", max_length=200, description="What to call the job.")
