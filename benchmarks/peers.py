"""What a user would pick instead. As a script, fastText from the command line or behind FastAPI:

python peers.py train CUTTER MODEL DATA_FOLDER | predict CUTTER MODEL TABLE | serve CUTTER MODEL PORT
"""

import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from measure import Row, read, serve_peer

Predict = Callable[[list[Row]], list[str]]
Cut = Callable[[str], list[str]]


def cutter(name: str) -> Cut:
    return (lambda text: text.lower().split()) if name == "spaces" else import_module(name).cut


def text_of(row: Row) -> str:
    return f"{row['title']} {row['body']}".replace("\n", " ")


def train_fasttext(cut: Cut, model: Path, rows: list[Row]) -> None:
    import fasttext

    lines = (f"__label__{row['category']} {' '.join(cut(text_of(row)))}\n" for row in rows)
    model.with_suffix(".txt").write_text("".join(lines), "utf-8")
    trained = fasttext.train_supervised(
        str(model.with_suffix(".txt")), epoch=25, lr=1.0, wordNgrams=2, thread=1, verbose=0
    )
    trained.save_model(str(model))


def load_fasttext(cut: Cut, model: Path) -> Predict:
    import fasttext

    loaded = fasttext.load_model(str(model))

    def predict(rows: list[Row]) -> list[str]:
        labels, _ = loaded.predict([" ".join(cut(text_of(row))) for row in rows])
        return [label[0].removeprefix("__label__") for label in labels]

    return predict


def train_svm(rows: list[Row], **features: object) -> Predict:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True, min_df=2, **features), LinearSVC(random_state=0))
    pipeline.fit(list(map(text_of, rows)), [row["category"] for row in rows])
    return lambda rows: pipeline.predict(list(map(text_of, rows))).tolist()


if __name__ == "__main__":
    action, cut, model, target = sys.argv[1], cutter(sys.argv[2]), Path(sys.argv[3]), sys.argv[4]
    if action == "train":
        train_fasttext(cut, model, read(Path(target), "train"))
    elif action == "serve":
        serve_peer(load_fasttext(cut, model), target)
    else:
        table = [json.loads(line) for line in Path(target).read_text("utf-8").split("\n") if line]
        print(*load_fasttext(cut, model)(table), sep="\n")
