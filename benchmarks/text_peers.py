"""The peers for vectors, keywords and search. As a script:

python text_peers.py word2vec TABLE OUT METHOD SEED | keywords TABLE | search INDEX TABLE | serve INDEX PORT
"""

import gzip
import json
import re
import sys
import time
import unicodedata
from pathlib import Path

from measure import Row, serve_peer

_HAN, _WORD = re.compile("[\u3400-\u9fff]"), re.compile(r"\w+")


def text_of(row: Row) -> str:
    return f"{row['title']}\n{row['body']}"


def words_of(row: Row) -> list[str]:
    import rjieba

    text = unicodedata.normalize("NFKC", text_of(row)).lower()
    return list(filter(_WORD.match, rjieba.cut(text))) if _HAN.search(text) else _WORD.findall(text)


def rows_of(path: str) -> list[Row]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


class TfIdfSearch:
    """Cosine of sublinear TF-IDF, in scikit-learn."""

    def __init__(self, rows: list[Row], stop_words: bool = False) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

        self.stop_words = ENGLISH_STOP_WORDS if stop_words else frozenset()
        self.vectorizer, self.ids = TfidfVectorizer(analyzer=list, sublinear_tf=True), [row["id"] for row in rows]
        self.postings = self.vectorizer.fit_transform(self._words(rows)).T.tocsr()

    def _words(self, rows: list[Row]) -> list[list[str]]:
        return [[word for word in words_of(row) if word not in self.stop_words] for row in rows]

    def scores(self, rows: list[Row]):
        return (self.vectorizer.transform(self._words(rows)) @ self.postings).toarray()

    def __call__(self, rows: list[Row]) -> list[list[str]]:
        found = []
        for start in range(0, len(rows), 200):
            scores = -self.scores(rows[start : start + 200])
            for own, best in zip(scores, scores.argpartition(10)[:, :10], strict=True):
                found.append([self.ids[at] for at in best[own[best].argsort()]])
        return found


def word2vec(table: str, out: str, method: str, seed: str) -> None:
    from gensim.models import Word2Vec

    texts = list(map(words_of, rows_of(table)))
    model = Word2Vec(sg=method == "skipgram", workers=1, seed=int(seed))
    model.build_vocab(texts)
    start = time.process_time()
    model.train(texts, total_examples=len(texts), epochs=5)
    Path(out).with_suffix(".seconds").write_text(str(time.process_time() - start))
    model.wv.save_word2vec_format(out, binary=True)


def keywords(table: str) -> None:
    from jieba.analyse import extract_tags

    for row in rows_of(table):
        print(json.dumps(extract_tags(text_of(row), 10, withWeight=True)))


def _stored(index: str) -> TfIdfSearch:
    """The benchmark's own file, written a moment before."""
    import joblib

    return joblib.load(index)


def search(index: str, table: str) -> None:
    for found in _stored(index)(rows_of(table)):
        print(json.dumps(found))


def serve(index: str, port: str) -> None:
    serve_peer(_stored(index), port)


if __name__ == "__main__":
    {each.__name__: each for each in (word2vec, keywords, search, serve)}[sys.argv[1]](*sys.argv[2:])
