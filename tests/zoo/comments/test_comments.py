import logging
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from sklearn.metrics import average_precision_score, roc_auc_score
from synthetic import articles, comments, records, run, write_csv

import newszoo
from newszoo import InputError
from newszoo.comments.articles import Articles
from newszoo.comments.config import ARTICLES
from newszoo.metrics import average_precision, roc_auc
from newszoo.tables.reader import read_table
from newszoo.text.words import Segmenter

DATED = [row | {"published": f"2024-03-{day:02}"} for day, row in enumerate(articles(24), 1)]


def _voted(count, seed):
    """A comment gets votes if it takes up its article's words. One in ten has an unknown article."""
    rows = []
    for number in range(seed, seed + count):
        own, is_apt = DATED[number % 24], number % 5 < 2
        source = own if is_apt else DATED[(number + 1 + number // 24 % 2) % 24]
        article = own["id"] if number % 10 != 9 else "lost"
        rows.append(
            {"id": number, "文章编号": article, "评论": (source["title"] + source["body"])[:14], "点赞": 7 * is_apt}
        )
    return rows


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return newszoo.train.fit(
        "comments", _voted(480, 0), articles=DATED, out=tmp_path_factory.mktemp("c") / "m", epochs=5
    )


def test_the_article_decides_and_the_report_says_so(model, tmp_path):
    metrics = model.evaluate(_voted(120, 1_000), report=tmp_path / "report.html")
    assert (metrics["roc_auc"] > 0.95, metrics["factors"][0]["factor"]) == (True, "cosine_to_article")
    assert (metrics["rows"], metrics["rows_with_unknown_article"]) == (120, 12)
    assert model.manifest.data["rows_with_unknown_article"] == 48
    assert "cosine_to_article" in (tmp_path / "report.html").read_text("utf-8")
    assert model.manifest.holds_user_data


def test_expected_totals_come_from_earlier_articles_only():
    read, random = Articles.read(next(read_table(DATED[::-1], ARTICLES)), Segmenter()), np.random.default_rng(0)
    totals = random.random((24, 3))
    changed = np.r_[random.random((10, 3)), totals[10:]]
    before, after = (read.expecting(replace(read, totals=each), 5).expected for each in (totals, changed))
    np.testing.assert_array_equal(before[9:], after[9:])
    assert (np.isnan(before[-1]).all(), (before[0] != after[0]).all()) == (True, True)
    assert before[-2] == pytest.approx(totals[-1])


def test_a_new_article_is_given_with_its_comments(model, tmp_path, caplog):
    new, rows = (
        {"id": 7, "title": "台风暴雨登陆沿海"},
        [{"article_id": "7", "text": x} for x in ("台风暴雨", "银行利率")],
    )
    with caplog.at_level(logging.WARNING):
        assert [each["article_known"] for each in model.predict(rows)] == [False, False]
    assert "2 comments have an unknown article" in caplog.text
    apt, other = expected = model.predict(rows, articles=[new], explain=True)
    assert (apt["score"] > other["score"], other["factors"]["cosine_to_article"]) == (True, 0)
    assert apt["factors"]["expected_votes"] > 0
    files = write_csv(tmp_path / "rows.csv", rows), "--articles", write_csv(tmp_path / "new.csv", [new])
    assert records(run("predict", model.checkpoint.folder, *files, "--explain")) == expected
    client = TestClient(newszoo.serve.create_app([model.checkpoint.folder]), base_url="http://localhost")
    ask = lambda given: client.post("/v1/models/m/predict", json={"records": rows, "articles": given, "explain": True})  # noqa: E731
    assert (ask([new]).json()["predictions"], ask(str(files[2])).status_code) == (expected, 422)


def test_ranks_and_moods_span_the_chunks_of_a_long_table(model):
    texts = {"a0": ["太棒了，支持", "精彩", ""], "a1": ["垃圾，失望", "今天"]}
    rows = [{"article_id": key, "text": text} for key in texts for text in texts[key]] * 500
    ranked = model.predict(rows, rank=True)
    first = sorted((x for x in ranked if x["article_id"] == "a0" and x["rank"]), key=lambda each: each["rank"])
    assert [each["rank"] for each in first] == list(range(1, 1_001))
    assert [each["score"] for each in first] == sorted((each["score"] for each in first), reverse=True)
    assert (ranked[2]["score"], ranked[2]["rank"], ranked[-1]["id"]) == (None, None, 2_500)
    glad, cross = model.predict(rows, by_article=True, top=1)
    assert (glad["comments"], glad["positive"], cross["negative"], glad["best"][0]["id"]) == (
        1_000,
        1,
        0.5,
        first[0]["id"],
    )


@pytest.mark.parametrize(
    ("rows", "given", "cause"),
    [
        (comments(5), None, "under 20 rows"),
        ([row | {"label": 1} for row in comments(30)], None, "some of each kind"),
        ([*comments(30), {"text": "a", "label": "maybe"}], None, "number 31.*not a number"),
        (comments(30), [DATED[0], DATED[0]], "repeated"),
        (comments(30), [{"title": "a"}], "no id column"),
    ],
)
def test_bad_tables(tmp_path, rows, given, cause):
    with pytest.raises(InputError, match=cause):
        newszoo.train.fit("comments", rows, articles=given, out=tmp_path / "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("seed", range(5))
def test_the_measures_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    scores, truth, groups = random.integers(9, size=90), random.random(90) < 0.4, random.integers(3, size=90)
    assert roc_auc(scores, truth) == pytest.approx(roc_auc_score(truth, scores))
    assert average_precision(scores, truth) == pytest.approx(average_precision_score(truth, scores))
    parts = [(truth[groups == each], scores[groups == each]) for each in range(3)]
    pooled = np.average([roc_auc_score(*x) for x in parts], weights=[sum(own) * sum(~own) for own, _ in parts])
    assert roc_auc(scores, truth, groups) == pytest.approx(pooled)
