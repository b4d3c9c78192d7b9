import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import MultinomialNB
from synthetic import FILLER, TOPICS, articles

from newszoo import InputError
from newszoo.classify.bayes import SMOOTHING, BayesScorer, NaiveBayes
from newszoo.classify.terms import TermTable, find_terms
from newszoo.text.words import Segmenter

ROWS = articles(150)


def holds(row, term):
    return term in Segmenter().terms(f"{row['title']}\n{row['body']}")


def test_measures_match_the_textbook():
    for entry in find_terms(ROWS, top=12, stop_words=0):
        has, inside = (
            [holds(row, entry["term"]) for row in ROWS],
            [row["category"] == entry["category"] for row in ROWS],
        )
        table = stats.contingency.crosstab(has, inside).count
        assert entry["document_frequency"] == table[1, 1]
        assert entry["chi_square"] == pytest.approx(stats.chi2_contingency(table, correction=False).statistic)
        assert entry["mutual_information"] == pytest.approx(mutual_info_score(has, inside) / np.log(2))


@pytest.mark.parametrize("by", ["chi_square", "mutual_information"])
def test_planted_words_lead_and_filler_is_offered_as_stop_words(by):
    entries = find_terms(ROWS, top=4, by=by, stop_words=5)
    assert len(entries) == 17
    assert all(entry["term"] in (FILLER if entry["stop_word"] else TOPICS[entry["category"]]) for entry in entries)


@pytest.mark.parametrize("segmenter", ["rjieba", "jieba"])
def test_a_user_dictionary(tmp_path, segmenter):
    rows = [{"title": "发展新质生产力", "label": "a"}, {"title": "主队夺冠", "label": "b"}]
    (tmp_path / "words.txt").write_text("新质生产力 5 n\n", "gb18030")
    assert "新质生产力" in [
        entry["term"] for entry in find_terms(rows, segmenter=segmenter, dictionary=tmp_path / "words.txt")
    ]
    assert "新质生产力" not in [entry["term"] for entry in find_terms(rows)]


def test_one_category_has_no_terms():
    with pytest.raises(InputError, match="add rows of another"):
        find_terms([{"title": "主队夺冠", "label": "b"}])


def test_naive_bayes_is_scikit_learns(tmp_path):
    rng = np.random.default_rng(0)
    words, labels = [f"w{letter}" for letter in "abcdefghijklmnop"], rng.choice(3, 200, p=[0.6, 0.3, 0.1])
    held = rng.random((200, 16)) < rng.random((3, 16))[labels] / 2
    texts = [" ".join(np.array(words)[row]) for row in held]
    model = NaiveBayes.fit(TermTable(zip(texts, labels[:, None].tolist(), strict=True), Segmenter()))
    (tmp_path / "baseline.json").write_text(model.model_dump_json())
    chosen = held[:, [words.index(term) for term in model.terms]]
    expected = MultinomialNB(alpha=SMOOTHING).fit(chosen, labels).predict(chosen)
    assert BayesScorer.open(tmp_path / "baseline.json").best(texts).tolist() == expected.tolist()
