"""LightGBM behind the same interfaces. As a script: python table_peer.py predict MODEL TABLE | serve MODEL PORT"""

import json
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from measure import Row, serve_peer
from text_peers import rows_of


class Boosted:
    def __init__(self, path: str | Path) -> None:
        self.booster = lightgbm.Booster(model_file=path)

    def frame(self, rows: list[Row]) -> pd.DataFrame:
        frame = pd.DataFrame(rows, columns=self.booster.feature_name())
        return frame.astype(dict.fromkeys(frame.select_dtypes("object"), "category"))

    def __call__(self, rows: list[Row]) -> list[Row]:
        values = np.expm1(self.booster.predict(self.frame(rows), num_threads=1)).tolist()
        return [{"id": row["id"], "value": value} for row, value in zip(rows, values, strict=True)]


if __name__ == "__main__":
    action, model, last = sys.argv[1:]
    if action == "serve":
        serve_peer(Boosted(model), last)
    else:
        sys.stdout.writelines(f"{json.dumps(record)}\n" for record in Boosted(model)(rows_of(last)))
