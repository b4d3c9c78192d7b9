"""What a desk needs before it trusts a model: honest scores, abstention, explanations and a report."""

import random
import shutil

import pytest
from synthetic import SMALL, TOPICS, articles, sentence

import newszoo


def noisy(count, seed):
    """A third of the rows mix two topics evenly, so that no model can tell their label."""
    rng, rows = random.Random(seed), articles(count, seed)
    for row in rng.sample(rows, count // 3):
        other = rng.choice([name for name in TOPICS if name != row["category"]])
        words = [rng.choice(TOPICS[name]) for name in (other, row["category"]) * 2]
        row |= {"title": " ".join(rng.sample(words, 4)), "body": sentence(["消息"], rng)}
    return rows


@pytest.fixture(scope="module")
def unsure(tmp_path_factory):
    out = tmp_path_factory.mktemp("desk") / "model"
    return newszoo.train.fit("classify", noisy(900, 0), dev=noisy(600, 1), out=out, **SMALL)


def test_a_lone_headlines_length_tells_its_desk(fit):
    def rows(seed):
        rng = random.Random(seed)
        lengths = rng.choices([20, 22], k=300)
        return [{"title": "".join(rng.choices("甲乙丙丁戊己庚辛", k=n)), "category": f"desk {n}"} for n in lengths]

    assert fit(rows(0), epochs=12).evaluate(rows(1))["accuracy"] > 0.95


def test_scores_are_calibrated(unsure):
    metrics = unsure.evaluate(noisy(1500, 2))
    assert metrics["accuracy"] < 0.9
    assert metrics["calibration_error"] < 0.05


def test_abstaining_reaches_the_precision(unsure):
    rows = [*noisy(900, 3), {"id": "empty", "title": "", "category": "体育"}]
    records = unsure.predict(rows, min_precision=0.97)
    assert all((record["category"] is None) == record["review"] for record in records)
    assert all(record["ranking"] for record in records[:-1])
    right = [
        record["category"] == row["category"] for record, row in zip(records, rows, strict=True) if not record["review"]
    ]
    metrics = unsure.evaluate(rows, min_precision=0.97)
    assert metrics["precision"] == pytest.approx(sum(right) / len(right))
    assert metrics["precision"] > 0.94
    assert 0.6 < metrics["coverage"] == len(right) / 900 < 0.85


def test_a_precision_that_dev_cannot_support_sends_every_row_to_review(fast, caplog):
    assert all(record["review"] for record in fast.predict(articles(5), min_precision=0.999))
    assert "every row is marked for review" in caplog.text


def test_explanations_point_to_the_planted_words(model):
    rows = [
        {"title": "今天表示银行贷款消息\ud83d", "body": ""},
        {"title": "", "body": "The local Rocket said today."},
        {"title": ""},
    ]
    headline, body, empty = (record["explanation"] for record in model.predict(rows, explain=True))
    assert headline["phrases"][0]["phrase"] in "银行贷款"
    assert body["phrases"][0]["phrase"] == "Rocket"
    assert {entry["feature"] for entry in headline["features"]} <= {"headline", "whole_text"}
    assert "headline" not in {entry["feature"] for entry in body["features"]}
    assert empty is None


def test_a_long_article_is_explained_by_the_words_that_matter(fast):
    filler = [f"plain{number} word{number}," for number in range(100)]
    (record,) = fast.predict([{"body": " ".join([*filler[:60], "satellite,", *filler[60:]])}], explain=True)
    assert record["explanation"]["phrases"][0]["phrase"] == "satellite"


def test_the_alignment_pairs_words_of_the_category_and_the_article(trained):
    model, row = trained("paper"), {"title": "球队 wins 决赛", "body": "教练表示，进球很重要。"}
    (record,) = model.predict([row], explain=True)
    (label,) = (label for label in model.manifest.labels if label.name == record["category"])
    assert record["explanation"]["alignment"]
    for pair in record["explanation"]["alignment"]:
        assert pair["category"] in label.name + label.explanation
        assert pair["article"] in row["title"] + row["body"]
        assert 0 < pair["weight"] <= 1


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium on PATH")
def test_the_report_in_a_browser(fast, tmp_path):
    from playwright.sync_api import sync_playwright

    hostile = "<img src=x onerror=\"document.title='run'\"></td><script>document.title='run'</script>"
    rows = [*articles(60, 9), {"id": hostile, "title": f"足球联赛冠军{hostile}", "category": hostile}]
    fast.evaluate(rows, report=tmp_path / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert (page.title(), len(requests), page.locator("img, script").count()) == ("Evaluation of fast", 1, 0)
        assert page.locator("section:has-text('Likely label errors') td").first.inner_text() == hostile
        assert sum(int(text or 0) for text in page.locator(".grid td").all_inner_texts()) == 61
        for heading in ("Calibration", "Learning curves"):
            assert page.locator(f"section:has(h2:text('{heading}')) svg").first.bounding_box()["height"] > 200
