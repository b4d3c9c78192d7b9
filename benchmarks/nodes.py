"""Each network's test score when one process trains it, and when two launchers on loopback do."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from measure import arguments, show, train

import newszoo

LEAKS = [f"--ignore={name}" for name in ("comments", "reactions", "fact_check_rating")]
# A set, the ending of its files, the metric, and then the task and its options.
CASES = {
    "classify": ("chinanews", "jsonl.gz", "accuracy", "classify"),
    "esim": ("bbc", "jsonl.gz", "accuracy", "classify", "--preset=paper"),
    "embed": ("bbc", "jsonl.gz", "precision_at_10", "embed"),
    "similar": ("bbc", "jsonl.gz", "precision_at_10", "similar", "--set=compare_doc2vec=false"),
    "spread": ("buzzfeed-facebook-spread", "csv", "mae_log1p", "spread", "--column=target=shares", *LEAKS),
    "forecast": ("peoples-daily-series", "csv", "mae_log1p", "forecast", "--set=window=28", "--set=hidden=32"),
    "sentiment": ("chnsenticorp-hotel", "jsonl.gz", "accuracy", "sentiment"),
    "comments": ("c3-comments", "jsonl.gz", "roc_auc", "comments"),
    "value": ("peoples-daily-frontpage", "jsonl.gz", "roc_auc", "value", "--ignore=page", "--ignore=position"),
    "recommend": ("filmtrust", "csv", "ndcg_at_10", "recommend"),
}


def on_two_nodes(data: Path, out: Path, *options: str, task: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = ["--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    words = ["-m", "newszoo", "train", task, data, "--out", out, "--overwrite", *options]
    launchers = [
        subprocess.Popen(
            [sys.executable, "-m", "torch.distributed.run", *meeting, f"--node-rank={rank}", *words],
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
            stderr=subprocess.PIPE if rank == 0 else subprocess.DEVNULL,
            text=True,
        )
        for rank in range(2)
    ]
    messages = [each.communicate()[1] for each in launchers]
    if any(each.returncode for each in launchers):
        raise RuntimeError(messages[0])


if __name__ == "__main__":
    chosen = arguments(__doc__, list(CASES))
    for name in chosen.only:
        folder, ending, metric, task, *options = CASES[name]
        data, test = (chosen.data / folder / f"{split}.{ending}" for split in ("train", "test"))
        scores = {}
        for start in (train, on_two_nodes):
            start(data, out := chosen.work / "nodes", *options, task=task)
            model = newszoo.load(out)
            scores[f"processes: {model.manifest.training['processes']}"] = model.evaluate(test)[metric]
        show(f"{name} on {folder}: {metric}", **scores)
