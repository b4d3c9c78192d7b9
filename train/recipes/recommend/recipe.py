"""From clicks to a recommender. Links are learnt without the dev clicks, the scorer on those, and the links again."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from newszoo.arrays import save_arrays
from newszoo.errors import InputError
from newszoo.events.pile import opening
from newszoo.metrics import roc_auc
from newszoo.recommend.catalogue import Catalogue, read_published
from newszoo.recommend.clicks import ClickReader, Clicks
from newszoo.recommend.config import ARTICLES, RecommendConfig
from newszoo.recommend.diffusion import Signs
from newszoo.recommend.lists import Controls, Lister, best_of_each
from newszoo.recommend.measures import TOP, list_metrics
from newszoo.recommend.predictor import CATALOGUE, CLICKS, LINKS, LISTS, load_learnt
from newszoo.recommend.site import wall_clock
from newszoo.recommend.tapes import Log
from newszoo.scorer.network import WeightedSum
from newszoo.spread.inputs import Input
from newszoo.tables import cells, dates
from newszoo.tables.reader import read_table
from newszoo.tables.rows import Chunk, refuse_repeated_ids
from newszoo.text.words import is_chinese
from newszoo.train.prepared import load_arrays, store_arrays
from newszoo.train.recipe import Trained
from newszoo.train.recipes.recommend.examples import Examples, examples
from newszoo.train.recipes.recommend.links import fit_weights, tuned_signs
from newszoo.train.recipes.scorer.recipe import FILES, ScorerRecipe
from newszoo.train.stage import Stage

log = logging.getLogger(__name__)
FEWEST_CLICKS, HELD_SHARE, MOST_HELD, READY_READERS = 20, 0.2, 200_000, 50_000
# Each preset's links, and for all but the blend the signals that it adds up. The first has the weight 1.
PRESETS = {
    "blend": (("diffusion", "ease", "neighbours"), ()),
    "diffusion": (("diffusion",), ("diffusion",)),
    "neighbours": (("neighbours",), ("neighbours", "non_neighbours")),
    "markov": ((), ("next", "hot", "content")),
}
MIXES = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
REFERENCE_INPUTS = [{"user": "a new reader"}]


def usual_threshold(ratings: np.ndarray) -> float:
    """3 on a scale to 4 or 5, three fifths of a longer one, and the middle of a shorter; or the median, for counts."""
    if not len(ratings := ratings[~np.isnan(ratings)]):
        return 0
    low, high = float(ratings.min()), float(ratings.max())
    least = 3 if 4 <= high <= 5 and low >= 0 else 0.6 * high if high > 5 and low >= 0 else (low + high) / 2
    return least if np.mean(ratings >= least) >= 0.1 else float(np.median(ratings))


class RecommendRecipe(ScorerRecipe):
    config: RecommendConfig

    def read(self, folder: Path) -> str:
        job, config, self.reader = self.job, self.config, ClickReader()
        self.articles = Chunk.join(read_table(job.tables.get("articles", []), ARTICLES))
        in_chinese = is_chinese("".join(self.articles.columns.get("title", ())[:1_000]))
        self.timezone = config.timezone or ("+08:00" if in_chinese else "UTC")
        self.zone = zone = dates.zone_of(self.timezone)
        self.published = np.empty(0)
        self.clicks = self.reader.read(read_table(job.data, job.schema), zone)
        if len(self.clicks) < FEWEST_CLICKS:
            raise InputError(f"There are under {FEWEST_CLICKS} distinct clicks. Add rows, or check the columns.")
        self.dev = Clicks.join([]) if job.dev is None else self.reader.read(read_table(job.dev, job.schema), zone)
        self.dev = self.dev.take(~np.isin(self.dev.pairs, self.clicks.pairs))
        self.is_timed = bool(np.ptp(self.clicks.times))
        if config.preset == "markov" and not self.is_timed:
            raise InputError("The preset markov needs the clicks' times. Add a time column, or choose another preset.")
        if not self.is_timed:
            self.clicks, self.dev = (replace(each, times=each.times * 0) for each in (self.clicks, self.dev))
        elif len(self.dev) and self.dev.times.min() < self.clicks.times.max():
            raise InputError(
                "The dev clicks must have times after the training ones. Leave out --dev, or split by time."
            )
        if len(self.articles):
            ids = self.articles.with_own_ids("Give each article the one that its clicks name.").columns["id"]
            refuse_repeated_ids(self.articles, map(cells.key, ids), {})
            self.published, self.described = read_published(self.articles, zone), self.reader.items.add(ids)
            log.info("Times with no zone are taken as %s; --set timezone=ZONE changes that", self.timezone)
        named = (self.reader.users.names, self.reader.items.names, self.articles.columns)
        digest = hashlib.sha256(repr(named).encode(errors="replace"))
        for array in (*vars(self.clicks).values(), *vars(self.dev).values()):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def _splits(self) -> Iterator[tuple[Clicks, Clicks]]:
        """Known clicks and held-out ones: the latest, or with no times, several random fifths of a small table."""
        clicks = self.clicks
        if len(self.dev):
            yield clicks, self.dev
        elif self.is_timed:
            since = max(clicks.times[-min(int(HELD_SHARE * len(clicks)), MOST_HELD)], clicks.times[0] + 1)
            yield clicks.take(clicks.times < since), clicks.take(clicks.times >= since)
        else:
            folds = np.random.default_rng(self.config.seed).permutation(len(clicks)) // min(len(clicks) // 5, MOST_HELD)
            yield from (
                (clicks.take(folds != x), clicks.take(folds == x)) for x in range(5 if len(clicks) < MOST_HELD else 1)
            )

    def prepare(self, folder: Path) -> None:
        config, clicks, shape = self.config, self.clicks, (len(self.reader.users), len(self.reader.items))
        (files := folder / FILES).mkdir()
        catalogue = Catalogue.empty().grown(shape[1])
        if len(self.articles):
            texts = {"title": self.articles.columns["title"], "body": list(map(opening, self.articles.columns["body"]))}
            catalogue = catalogue.with_articles(self.described, texts, self.published, learns=True)
            catalogue = replace(catalogue, events=catalogue.all_events)
        least = usual_threshold(clicks.ratings) if config.liked_from is None else config.liked_from
        log.info(
            "%d clicks of %d readers on %d items; %.0f%% are likes",
            len(clicks),
            *shape,
            100 * clicks.liked(least).mean(),
        )
        (names, summed), follows_time = PRESETS[config.preset], self.is_timed and config.preset in ("blend", "markov")
        # With no times, the site's clock is the newest article's.
        end = int(
            clicks.times.max()
            if self.is_timed
            else self.published[self.published < wall_clock(self.zone)].max(initial=0)
        )
        signs, parts, random = Signs(liked_from=least), list[Examples](), np.random.default_rng(config.seed)
        for known, held in self._splits():
            wanted = held.take(held.liked(least))
            if not parts and "diffusion" in names:
                signs = tuned_signs(known, wanted, signs, config)
            weights = fit_weights(known, shape, signs, names, config, follows_time)
            seen = Log().plus(Clicks.join([known, held]) if self.is_timed else known)
            parts.append(examples(weights, seen, catalogue, wanted, end, random))
        weights = fit_weights(clicks, shape, signs, names, config, follows_time)
        own = {"user_names": self.reader.users.names, "item_names": self.reader.items.names}
        save_arrays(files / CLICKS, vars(clicks) | own, compressed=len(clicks) < MOST_HELD)
        save_arrays(
            files / LINKS, {**weights.links, "degrees": weights.degrees, "likes": weights.likes}, compressed=False
        )
        save_arrays(files / CATALOGUE, {name: getattr(catalogue, name) for name in Catalogue.__dataclass_fields__})
        summary: dict[str, Any] = {
            "clicks": len(clicks),
            "readers": shape[0],
            "items": shape[1],
            "articles": len(self.articles),
        }
        summary |= {
            "timezone": self.timezone,
            "follows_time": follows_time,
            "signs": weights.signs.model_dump(),
            "end": end,
        }
        found = Examples.join(parts)
        if summed or not found.can_teach:
            store_arrays(folder, {}, summary | _mixed(found, summed or ("diffusion",)))
        else:
            inputs = [Input(column=name, part="number") for name in found.columns]
            self._store(folder, inputs, *found.sample(random), summary)

    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        self.folder, (self.arrays, self.data) = folder, load_arrays(folder)
        if "weights" in self.data:
            self.network = WeightedSum(self.data)
            self.arrays["columns"] = np.random.default_rng(0).random((20, len(self.data["inputs"])))
        else:
            yield from super().stages(folder, accelerator)

    def finish(self) -> Trained:
        dev = self.data.pop("dev", {})
        if "weights" not in self.data:
            dev = {"roc_auc_among_candidates": roc_auc(self.dev_chances(), self.arrays["targets"][self.stage.dev] > 0)}
        if not self.data["follows_time"] and self.data["readers"] <= READY_READERS:
            self._make_lists(self.folder / FILES)
        description = f"Lists articles for a reader, from {self.data['clicks']:,} clicks, which it holds."
        return replace(self._trained(dev, [*REFERENCE_INPUTS], description), holds_user_data=True)

    @torch.no_grad()
    def _make_lists(self, files: Path) -> None:
        """Where time plays no part, every reader's list holds until something is posted."""
        _, clicks, catalogue, weights = load_learnt(files.joinpath, self.data)
        network = self.network.cpu().eval()

        def score(signals: Any) -> np.ndarray:
            columns = np.column_stack([signals[each["column"]] for each in self.data["inputs"]])
            (logits,) = network(torch.from_numpy(columns).float())
            return (logits if "weights" in self.data else logits.sigmoid())[:, 0].numpy()

        seen = Log().plus(clicks)
        lister = Lister(weights, seen, catalogue, score)
        readers = np.append(np.arange(self.data["readers"]), -1)
        times = readers * 0 + self.data["end"] + 1
        lists = lister.paged(
            lambda page: seen.before("reader", readers[page], times[page]), times, Controls.model_validate({})
        )
        save_arrays(files / LISTS, lists._asdict())


def _mixed(found: Examples, names: tuple[str, ...]) -> dict[str, Any]:
    """Each further signal's weight in turn, by NDCG on the held-out clicks. Popularity only settles ties."""
    names, weights = (*names, "popularity"), [1.0, *[0.0] * (len(names) - 1), 1e-4]
    columns, scores = np.column_stack([found.columns[name] for name in names]), {}

    def measured(tried: list[float]) -> dict[str, float]:
        rows = best_of_each(found.queries, columns @ tried, found.count, TOP)
        return list_metrics(np.append(found.items, -1)[rows], found.owners, found.wanted, 1)

    for at in range(1, len(names) - 1) if found.count else ():
        options = [[*weights[:at], mix, *weights[at + 1 :]] for mix in MIXES]
        weights = max(options, key=lambda tried: measured(tried)[f"ndcg_at_{TOP}"])
    if found.count:
        scores = {name: score for name, score in measured(weights).items() if name != "coverage"}
    return {"weights": weights, "inputs": [{"column": name, "part": "number"} for name in names], "dev": scores}
