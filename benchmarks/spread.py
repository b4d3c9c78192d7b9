"""Spread prediction and forecasts against LightGBM and AutoETS, the ablation, and convergence against plain BP."""

import logging
import statistics
import sys
import warnings
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from measure import NEWSZOO, Row, arguments, command, mean, one_at_a_time, over_http, rates, show, write

import newszoo
from newszoo.counts.config import PLAIN_BP
from newszoo.counts.scores import MAIN, PLAIN
from newszoo.predictor import Predictor
from newszoo.spread.inputs import encode
from newszoo.tables.reader import read_table
from newszoo.tables.rows import Chunk

PEER = (sys.executable, Path(__file__).with_name("table_peer.py"))
# What is known only afterwards, and the publisher's running number.
AFTERWARDS = ("comments", "reposts", "likes", "shares", "reactions", "is_rumour", "fact_check_rating", "publisher")
TABLES = {
    "weibo comments": ("weibo-ced-spread", "comments"),
    "weibo reposts": ("weibo-ced-spread", "reposts"),
    "buzzfeed comments": ("buzzfeed-facebook-spread", "comments"),
    "buzzfeed shares": ("buzzfeed-facebook-spread", "shares"),
}
SERIES = {
    "weibo hourly": "weibo-ced-series/hourly-{}.csv.gz",
    "memetracker": "memetracker-series/{}.csv.gz",
    "peoples-daily": "peoples-daily-series/{}.csv",
    "weibo daily": "weibo-ced-series/daily-{}.csv.gz",
}
LAGS, STEPS = 24, (1, 3, 7)


def table(data: Path, name: str, split: str) -> pd.DataFrame:
    folder, target = TABLES[name]
    rows = pd.read_csv(data / folder / f"{split}.csv")
    return rows.drop(columns=[column for column in AFTERWARDS if column in rows]).assign(target=rows[target])


def series(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame, str | None]:
    """Train, test, and the time from which test is scored: People's Daily's has train before it as history."""
    train, test = (pd.read_csv(data / SERIES[name].format(split)) for split in ("train", "test"))
    return (
        (train, pd.concat([train, test], ignore_index=True), test.time.min())
        if name == "peoples-daily"
        else (train, test, None)
    )


def ours(data: Path, out: Path, name: str, **settings: object) -> tuple[Predictor, Row]:
    if name in TABLES:
        model = newszoo.train.fit("spread", table(data, name, "train"), out=out, overwrite=True, **settings)
        return model, model.evaluate(table(data, name, "test"))
    train, test, since = series(data, name)
    model = newszoo.train.fit("forecast", train, out=out, overwrite=True, **settings)
    metrics = model.evaluate(test, since=since, horizon=max(STEPS))
    later = {f"{key}_{n}": metrics["horizons"][n - 1][key] for n in STEPS[1:] for key in ("mae_log1p", "coverage")}
    return model, metrics | later


def boosted(inputs: pd.DataFrame, logs: np.ndarray, objective: str) -> lightgbm.LGBMRegressor:
    """Stops early on the last fifth of the rows, then learns from them all."""
    settings, cut = {"objective": objective, "learning_rate": 0.05, "n_jobs": 1, "verbose": -1}, len(logs) * 4 // 5
    stopping = {"eval_set": [(inputs[cut:], logs[cut:])], "callbacks": [lightgbm.early_stopping(30, verbose=False)]}
    rounds = (
        lightgbm.LGBMRegressor(n_estimators=1000, **settings).fit(inputs[:cut], logs[:cut], **stopping).best_iteration_
    )
    return lightgbm.LGBMRegressor(n_estimators=rounds, **settings).fit(inputs, logs)


def attributes(rows: pd.DataFrame) -> pd.DataFrame:
    inputs = rows.drop(columns=["id", "published", "target"], errors="ignore")
    return inputs.astype(dict.fromkeys(inputs.select_dtypes("object"), "category"))


def lagged(rows: pd.DataFrame, step: int, since: str | None) -> tuple[pd.DataFrame, np.ndarray]:
    logs = np.log1p(rows.value).groupby(rows.series)
    inputs, targets = pd.concat({str(lag): logs.shift(lag) for lag in range(1, LAGS + 1)}, axis=1), logs.shift(1 - step)
    kept = inputs["1"].notna() & targets.notna() & (rows.time >= since if since else True)
    order = rows.time[kept].argsort(kind="stable") if rows.time.dtype == object else np.arange(kept.sum())
    return inputs[kept].iloc[order], targets[kept].iloc[order].to_numpy()


def peers(data: Path, work: Path, seeds: int) -> None:
    def best(train: tuple, test: tuple) -> float:
        """The better loss on test, which favours the peer."""
        return min(
            float(np.abs(boosted(*train, loss).predict(test[0]).clip(0) - test[1]).mean()) for loss in ("l1", "l2")
        )

    for name in TABLES:
        both = [
            (attributes(rows), np.log1p(rows.target.to_numpy()))
            for rows in (table(data, name, x) for x in ("train", "test"))
        ]
        show(f"{name}: LightGBM", mae_log1p=best(*both))
    for name in SERIES:
        train, test, since = series(data, name)
        steps = STEPS if "daily" in name else STEPS[:1]
        show(
            f"{name}: LightGBM",
            **{f"mae_log1p_{n}": best(lagged(train, n, None), lagged(test, n, since)) for n in steps},
        )
    from statsforecast.models import AutoETS

    errors, (_, whole, since) = [], series(data, "peoples-daily")
    for _, rows in whole.groupby("series"):
        logs, known = np.log1p(rows.value.to_numpy(float)), int((rows.time < since).sum())
        fitted = AutoETS(season_length=7).fit(logs[:known]).forward(logs, 1, fitted=True)["fitted"]
        errors.append(np.abs(fitted.clip(0) - logs)[known:])
    show("peoples-daily: AutoETS", mae_log1p=float(np.mean(errors)))


def accuracy(data: Path, work: Path, seeds: int) -> None:
    for name in (*TABLES, *SERIES):
        runs = [
            ours(data, work / name.replace(" ", "-"), name, seed=seed, compare_bp=False)[1] for seed in range(seeds)
        ]
        keys = [
            key for key in runs[0] if key.startswith(("mae_log1p", "coverage", "last", "seasonal")) and runs[0][key]
        ]
        show(name, **mean(runs, *keys))


def ablation(data: Path, work: Path, seeds: int) -> None:
    variants: dict[str, Row] = {
        "default": {},
        "no rules": {"rules": 0},
        "no controller": {"controller": False},
        "no Bagging": {"members": 1},
        "none of the three": {"rules": 0, "controller": False, "members": 1},
        "bp": {"preset": "bp"},
        "rbf": {"preset": "rbf"},
        "Levenberg-Marquardt": {"optimizer": "lm", "hidden": 8},
    }
    for name in (*TABLES, "peoples-daily"):
        chosen = newszoo.load(work / name.replace(" ", "-")).manifest.config
        shape = {key: chosen[key] for key in ("hidden", "window", "epochs") if key in chosen} | {"compare_bp": False}
        scores = {}
        for variant, settings in variants.items():
            own = shape | (PLAIN_BP if variant == "bp" else {}) | settings
            runs = [
                ours(data, work / "variant", name, seed=seed, **own)[1]
                for seed in range(seeds if name in TABLES else 1)
            ]
            scores[variant] = statistics.mean(run["mae_log1p"] for run in runs)
        show(f"{name}: ablation", **scores)


def convergence(data: Path, work: Path, seeds: int) -> None:
    for name in ("weibo comments", "buzzfeed shares", "peoples-daily"):
        for optimizer in ("adam", "sgd"):
            epochs, finals = [], {MAIN: [], PLAIN: []}
            for seed in range(10):
                shape = {"hidden": 16, "epochs": 20} | ({} if name in TABLES else {"window": 28})
                model, _ = ours(data, work / "variant", name, seed=seed, optimizer=optimizer, **shape)
                curves = {
                    stage: [x["dev_quantile_loss"] for x in model.manifest.training["history"][stage]]
                    for stage in finals
                }
                epochs.append(next((n for n, loss in enumerate(curves[MAIN], 1) if loss <= curves[PLAIN][-1]), np.inf))
                for stage, losses in finals.items():
                    losses.append(curves[stage][-1])
            spreads = {
                f"{stage}_{x.__name__}": x(losses)
                for stage, losses in finals.items()
                for x in (statistics.mean, statistics.stdev)
            }
            show(
                f"{name}: {optimizer}, epochs of 20",
                median=float(np.median(epochs)),
                most=float(max(epochs)),
                **spreads,
            )


def speed(data: Path, work: Path, seeds: int) -> None:
    import table_peer

    for name in ("weibo comments", "buzzfeed shares"):
        folder, train, frame = work / name.replace(" ", "-"), table(data, name, "train"), table(data, name, "test")
        boosted(attributes(train), np.log1p(train.target.to_numpy()), "l1").booster_.save_model(
            stored := work / "lightgbm.txt"
        )
        model, peer = newszoo.load(folder), table_peer.Boosted(stored)
        rows = frame.drop(columns="target").to_dict("records")
        columns = encode(Chunk.join(read_table(rows * 20, model.schema)), model.inputs)
        matrix = peer.frame(rows * 20).apply(lambda x: x.cat.codes if x.dtype == "category" else x).to_numpy(float)
        arrays = {
            "newszoo": lambda _, m=model, c=columns: m.counts(c),
            "lightgbm": lambda _, p=peer, m=matrix: p.booster.predict(m, num_threads=1),
        }
        show(f"{name}: arrays, rows a CPU second", trees=peer.booster.num_trees(), **rates(arrays, rows * 20, 9))
        both = {"newszoo": model.predict, "lightgbm": peer}
        show(f"{name}: records, rows a CPU second", **rates(both, rows * 20, 9))
        show(
            f"{name}: one a call",
            **rates({who: partial(one_at_a_time, each) for who, each in both.items()}, rows[:300]),
        )
        for some in (rows[:1], rows * 100):
            path = write(work / "table.jsonl", some)
            for who, words in (("newszoo", (NEWSZOO, "predict", folder)), ("lightgbm", (*PEER, "predict", stored))):
                show(f"{name}: command, {len(some)} rows, {who}", **command(*words, path))
        for who, words in (("newszoo", (NEWSZOO, "serve", folder, "--port")), ("lightgbm", (*PEER, "serve", stored))):
            show(f"{name}: HTTP, {who}", **over_http(words, folder.name, (rows * 2)[:1000]))
    train, test, _ = series(data, "weibo hourly")
    model, peer, (inputs, _) = (
        newszoo.load(work / "weibo-hourly"),
        boosted(*lagged(train, 1, None), "l1"),
        lagged(test, 1, None),
    )
    own = model.series(Chunk.join(read_table(test, model.schema)))
    columns, matrix = own.columns(own.with_history(model.window), model.window), inputs.to_numpy()
    arrays = {
        "newszoo": lambda _: model.counts(columns),
        "lightgbm": lambda _: peer.booster_.predict(matrix, num_threads=1),
    }
    show("weibo hourly: arrays, windows a CPU second", trees=peer.n_estimators, **rates(arrays, matrix))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    parts = (peers, accuracy, ablation, convergence, speed)
    chosen = arguments(__doc__, [part.__name__ for part in parts])
    for part in parts:
        if part.__name__ in chosen.only:
            part(chosen.data, chosen.work, chosen.seeds)
