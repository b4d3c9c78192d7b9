import logging
import random
from datetime import date

import pytest
from synthetic import records, reports, run, write_csv

import newszoo
from newszoo import InputError
from newszoo.value.importance import importance
from newszoo.value.places import nearness, own_places
from newszoo.value.times import time_phrases

BLAST = {
    "id": "blast",
    "title": "宁波化工厂爆炸致3死12伤",
    "body": "新华社杭州1月2日电（记者某某）12月31日晚9时许，宁波一家化工厂爆炸，造成3人死亡。"
    "国务院已派出工作组，损失约1.2亿元。",
    "published": "2024-01-02 09:00",
}
NOTICE = {"id": "notice", "title": "社区举办插花讲座", "body": "居民学习了插花技巧。", "published": "2024-01-02"}


@pytest.fixture(scope="module")
def starter():
    return newszoo.load("value-zh")


@pytest.mark.parametrize(
    ("text", "day", "hour"),
    [
        ("12月31日晚9时许", "2023-12-31", 21),
        ("昨天下午三点半", "2024-01-01", 15.5),
        ("新线将于3月8日开通", "2024-03-08", None),
        ("三十日凌晨", "2023-12-30", 3),
        ("上周五", "2023-12-29", None),
        ("２０１９年６月３日", "2019-06-03", None),
        ("12月20日开庭，次日宣判，当晚8时", "2023-12-21", 20),
        ("2月30日", "None", None),
        ("arrested on Sunday", "2023-12-31", None),
        ("will open on Sunday", "2024-01-07", None),
        ("since Dec. 5", "2023-12-05", None),
    ],
)
def test_time_phrases_are_resolved_against_the_publication_date(text, day, hour):
    *_, last = time_phrases(text, date(2024, 1, 2), not text.isascii())
    assert (str(last.day), last.hour) == (day, hour)


def test_no_text_upsets_the_grammar(starter):
    rng, pieces = (
        random.Random(0),
        [
            *"0139年月日号时点分半十二三万亿人死伤元天前上下个周:：. ",
            "昨",
            "晚",
            "9999",
            "May ",
            " on ",
            "$",
            "killed ",
        ],
    )
    rows = [
        {"body": "".join(rng.choices(pieces, k=rng.randint(1, 40))), "published": "2024-02-29"} for _ in range(3_000)
    ]
    assert all(1 <= each["score"] <= 5 for each in starter.predict(rows) if each["factors"])
    assert not list(time_phrases("地铁3号线有一点拥挤，第30天涨了3.5点", date(2024, 1, 2)))


@pytest.mark.parametrize(
    ("text", "people", "money"),
    [
        ("致3死12伤", 3, 0),
        ("死亡人数升至一百二十人，投入3.5亿元", 120, 3.5e8),
        ("2万余名群众受灾，第5人获奖", 20, 0),
        ("The blast killed at least 1,200 people and cost $2.5 billion", 1_200, 2.5e9),
        ("Four people were injured", 1, 0),
    ],
)
def test_tolls_and_sums(text, people, money):
    assert importance(text, not text.isascii())[1:] == (people, money)


def test_nearness_follows_the_map():
    places = (["杭州"], ["浙江"], ["成都"], ["巴黎"])
    scores = [nearness(each, own_places("浙江省杭州市")) for each in places]
    assert (scores, nearness(["宁波"], ["杭州"])) == (sorted(set(scores), reverse=True), scores[1])


def test_each_factor_has_its_evidence(starter, tmp_path, without_training):
    blast, notice = expected = starter.predict([BLAST, NOTICE], audience="宁波市", interests="化工,教育")
    timely, weighty, prominent, near, _ = blast["factors"].values()
    assert (timely["phrase"], timely["time"], timely["delay_hours"]) == ("12月31日晚9时许", "2023-12-31T21:00", 36)
    assert (weighty["toll"], weighty["sum"], prominent["names"]) == ("3死", "1.2亿元", ["国务院"])
    assert near == {"score": 1, "places": ["宁波"], "interests": ["化工"]}
    assert 1 < notice["score"] < 2.5 < starter.predict([BLAST], audience="巴黎")[0]["score"] < blast["score"] < 5
    assert notice["negative"] < 0.1 < 0.9 < blast["negative"]
    file = write_csv(tmp_path / "in.csv", [BLAST, NOTICE])
    options = ("--audience", "宁波市", "--interests", "化工,教育")
    assert records(run("predict", "value-zh", file, *options, env=without_training)) == expected
    english = starter.predict(["Two killed in highway crash", "Library opens new wing", ""])
    assert [each["negative"] and each["negative"] > 0.5 for each in english] == [True, False, None]


def test_only_an_earlier_article_is_repeated(starter):
    again = BLAST | {"id": "again", "title": "宁波一化工厂发生爆炸", "published": "2024-01-02 10:00"}
    later, _, first = (each["factors"]["timeliness"] for each in starter.predict([again, NOTICE, BLAST]))
    assert (later["repeats"], first["repeats"], later["score"] < first["score"] / 2) == ("blast", None, True)
    assert starter.predict([again], articles=[BLAST])[0]["factors"]["timeliness"] == later


def test_grades_are_learnt_from_text_and_columns_and_a_leak_is_left_out(tmp_path, caplog):
    def graded(count, seed):
        rng = random.Random(seed)
        rows = [(row, 1 + 2 * row.pop("label"), rng.random() < 0.5) for row in reports(count, seed)]
        return [x | {"版面": "要闻" if y else "副刊", "page": 9 - z - 2 * y, "评分": z + 2 * y} for x, z, y in rows]

    with caplog.at_level(logging.WARNING):
        model = newszoo.train.fit("value", graded(300, 0), dev=graded(40, 2), out=tmp_path / "m", epochs=6)
    assert "'page' gives the label away" in caplog.text
    metrics = model.evaluate(graded(80, 1), report=tmp_path / "report.html")
    assert (metrics["exact"] > 0.9, metrics["within_one"], metrics["baseline"]["exact"] < 0.6) == (True, 1, True)
    assert "版面" in [each["factor"] for each in metrics["factors"][:2]]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([NOTICE], {}, "no label column"),
        ([row | {"label": 1} for row in reports(30)], {}, "under two different labels"),
        (reports(30), {"negative": "news-zh"}, "no classifier of two labels"),
    ],
)
def test_bad_tables(tmp_path, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        newszoo.train.fit("value", rows, out=tmp_path / "m", **options)
