"""Categories with no examples, on sets that the model never trained on, and what ESIM would add to them."""

import sys
from pathlib import Path

import torch
from measure import Row, arguments, read, show
from transformer import CATEGORIES, network_of

import newszoo
from newszoo.classify.categories import category_records, given_labels
from newszoo.classify.labels import LabelSet
from newszoo.classify.transformer import EncoderMatcher
from newszoo.train.hardware import half_precision

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from starters import NEWS_SETS, PINNED, zero_shot

RUNS = {
    "zeroshot-multilingual": ("tnews", "thucnews-titles", "agnews", "bbc"),
    "zeroshot-zh": ("tnews", "thucnews-titles"),
}
COMPARED_ROWS = 1_000


@torch.no_grad()
def with_esim(folder: Path, categories: Path, rows: list[Row]) -> dict[str, float]:
    """The cosine's three best of the new categories, ranked by the cosine, by the trained ESIM, and by both."""
    network, labels = network_of(folder), given_labels(category_records(categories), LabelSet(merge=False))
    matcher = EncoderMatcher(network.transformer.backbone, labels, network.config).eval()
    learnt = {
        name: value
        for name, value in network.transformer.state_dict().items()
        if name.startswith(("head.", "adapter", "centres"))
    }
    matcher.load_state_dict(learnt, strict=False)
    matcher.describe()
    names, right = [label.name for label in labels], {}
    truth = torch.tensor([names.index(row["category"]) for row in rows])
    texts = {name: [row[name] for row in rows] for name in ("title", "body")}
    batches, feed_of = network.feeder.batches(network.feeder.clipped(texts))
    for batch in batches:
        with half_precision(torch.device("cpu"), True):
            states, vectors, mask = matcher.backbone.read(feed_of(batch))
            cosines, shortlist = matcher.cosines(vectors)[1].topk(3)
            esim = matcher.compare(states, mask, shortlist).mean(0)
        for name, scores in {"cosine": cosines, "esim": esim, "both": cosines + esim}.items():
            hits = shortlist.gather(1, scores.argmax(1, keepdim=True))[:, 0] == truth[batch]
            right[name] = right.get(name, 0) + hits.sum().item() / len(rows)
    return right


if __name__ == "__main__":
    chosen = arguments(__doc__, list(RUNS))
    for entry in chosen.only:
        for name in RUNS[entry]:
            if name in NEWS_SETS:
                # The shipped head learnt from this set, so one is trained in the same way on the other two.
                others = tuple(each for each in NEWS_SETS if each != name)
                model = zero_shot(PINNED[entry], others)(chosen.data, chosen.work / f"{entry}-without-{name}")
            else:
                model = newszoo.load(entry)
            rows, categories = read(chosen.data / name, "test"), CATEGORIES / f"{name}.csv"
            metrics = model.evaluate(rows, categories=categories)
            show(f"{entry}: {name}", accuracy=metrics["accuracy"], mentions_alone=metrics["baseline"]["accuracy"])
            some = rows[:: max(1, len(rows) // COMPARED_ROWS)]
            show(f"{entry}: {name}, parts", **with_esim(model.checkpoint.folder, categories, some))
