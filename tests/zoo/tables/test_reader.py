import csv
import gzip
import io
import json
import random
import unicodedata

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from synthetic import articles, write_csv

from newszoo import InputError
from newszoo.classify.config import LABELLED
from newszoo.tables.reader import read_table
from newszoo.tables.roles import ARTICLES

HEADER = ["id", "title", "body", "category"]
ROWS = [
    ["7", "主队夺冠, 球迷欢呼", '他说"很好"。\n第二段。', "体育"],
    ["008", "#话题# 股市收涨", "", "财经"],
    ["9", "", "yes", "财经"],
]
CLEAN = [{"id": own, "title": title, "body": body, "category": [label]} for own, title, body, label in ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def read(data, schema=LABELLED):
    chunks = read_table(data, schema)
    return [dict(zip(c.columns, row, strict=True)) for c in chunks for row in zip(*c.columns.values(), strict=True)]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


LINES = "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in RECORDS)
FORMS = {
    "plain.csv": as_csv(),
    "semicolons.csv": as_csv(delimiter=";"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "tabs.CSV": as_csv(delimiter="\t"),
    "windows.csv": as_csv().replace("\n", "\r\n").encode("utf-8-sig"),
    "old-mac.csv": as_csv().replace("\n", "\r"),
    "gbk.csv": as_csv().encode("gb18030"),
    "excel-unicode.txt": as_csv(delimiter="\t").encode("utf-16"),
    "titled.csv": "新闻导出,2024\n\n" + as_csv(),
    "sep-line.csv": "sep=;\n" + as_csv(delimiter=";"),
    "blank-rows.csv": as_csv([HEADER, ROWS[0], [], [""] * 4, *ROWS[1:], ["  "]]),
    "joined.csv": as_csv([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "trailing.csv": as_csv([[*row, ""] for row in (HEADER, *ROWS)]),
    "reversed.csv": as_csv([row[::-1] for row in (HEADER, *ROWS)]),
    "chinese-header.csv": as_csv([["编号", "标题", "正文", "类别"], *ROWS]),
    "usual-names.csv": as_csv([[" ID", "Headline ", "CONTENT", "Label"], *ROWS]),
    "packed.csv.gz": gzip.compress(as_csv().encode()),
    "lines.jsonl": LINES + "\n",
    "lines.json": LINES,
    "lines.txt": LINES,
    "packed.jsonl.gz": gzip.compress(LINES.encode("utf-8-sig")),
    "list.json": json.dumps(RECORDS, indent=2),
    "list.jsonl": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"count": 3, "records": RECORDS}, indent=2),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_way_of_saving_gives_the_clean_result(tmp_path, name):
    assert read(saved(tmp_path, FORMS[name], name)) == CLEAN


def test_parquet_frames_and_records(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), tmp_path / "t.parquet")
    assert (
        read(tmp_path / "t.parquet")
        == read(pandas.DataFrame(RECORDS).replace("", None))
        == read(iter(RECORDS))
        == CLEAN
    )


def test_a_workbook_with_a_cover_sheet_a_title_and_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["说明"])
    sheet = book.create_sheet("data")
    for row in (["本周稿件"], [], HEADER, [7, *ROWS[0][1:]], [], *ROWS[1:]):
        sheet.append(row)
    sheet.merge_cells("D6:D7")
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx") == CLEAN
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="'data', 'data Copy' each hold a table"):
        read(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("encoding", "title"), [("cp950", "臺灣股市今日收盤上漲"), ("cp1252", "Café owner’s “plan” fails")]
)
def test_legacy_encodings(tmp_path, encoding, title):
    assert read(saved(tmp_path, f"title,category\n{title},x\n".encode(encoding)))[0]["title"] == title


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_a_file_longer_than_the_sample(tmp_path, encoding):
    rows = articles(14_000)
    path = write_csv(tmp_path / "long.csv", rows, encoding)
    assert path.stat().st_size > 2**20
    assert [row["body"] for row in read(path)] == [row["body"] for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_any_text_survives_a_csv_file(tmp_path, seed):
    rng = random.Random(seed)
    pieces = [*"新闻报道,;\t|\"'#=\n ", "word", "é", "😀", "title"]
    rows = [
        [str(n), f"甲{''.join(rng.choices(pieces, k=rng.randint(0, 12)))}乙", "", "x"] for n in range(rng.randint(1, 9))
    ]
    path = saved(
        tmp_path, as_csv([HEADER, *rows], delimiter=rng.choice(",;\t|")).encode(rng.choice(["utf-8", "utf-16"]))
    )
    assert [row["title"] for row in read(path)] == [row[1] for row in rows]


@pytest.mark.parametrize("line", ["{label}\t{text}\n", "{text}\t{label}\n"])
def test_label_and_text_with_no_header(tmp_path, line):
    pairs = [("3", '"Quoted" start, with a comma'), ("0", "股市今日收盘上涨"), ("3", "主队赢得联赛冠军")]
    rows = read(saved(tmp_path, "".join(line.format(label=label, text=text) for label, text in pairs), "t.txt"))
    assert [(row["category"][0], row["title"]) for row in rows] == pairs


def test_label_and_text_as_a_spreadsheet_saves_them(tmp_path):
    rows = read(saved(tmp_path, 'Export\t\t\n\t\t\n"他说""好"""\t"x"\t\n股市上涨\tx\t\n没有类别\t\t\n', "t.txt"))
    assert [(row["title"], row["category"]) for row in rows] == [
        ('他说"好"', ["x"]),
        ("股市上涨", ["x"]),
        ("没有类别", []),
    ]


@pytest.mark.parametrize(
    ("cell", "labels"), [('["a", "b"]', ["a", "b"]), ("['a', 'b']", ["a", "b"]), ("[1, 2]", [1, 2]), ("[3D]", ["[3D]"])]
)
def test_lists_of_labels_in_a_cell(cell, labels):
    assert read([{"title": "x", "label": cell}])[0]["category"] == labels


def test_a_text_file_of_headlines(tmp_path):
    rows = read(saved(tmp_path, "股市上涨, 成交放大\n\n[快讯] 主队夺冠\n", "t.txt"), ARTICLES)
    assert [(row["id"], row["title"]) for row in rows] == [(1, "股市上涨, 成交放大"), (2, "[快讯] 主队夺冠")]


def test_a_folder_for_each_category(tmp_path):
    for name, text in {
        "体育/1.txt": "主队夺冠\n\n正文。",
        "财经/2.TXT": "股市上涨",
        "财经/.DS_Store": "x",
        "README.txt": "x",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "gb18030")
    assert read(tmp_path) == [
        {"id": "体育/1.txt", "title": "主队夺冠", "body": "正文。", "category": ["体育"]},
        {"id": "财经/2.TXT", "title": "股市上涨", "body": "", "category": ["财经"]},
    ]


def test_ids_and_labels_keep_their_type_and_records_their_own_keys():
    rows = read([{"id": 0, "title": "a", "label": 1}, {"标题": "b", "类别": ["x", 2]}, {"text": "c", "label": '["y"]'}])
    assert [(row["id"], row["title"] + row["body"], row["category"]) for row in rows] == [
        (0, "a", [1]),
        (2, "b", ["x", 2]),
        (3, "c", ["y"]),
    ]


def test_columns_can_be_chosen_or_ignored(tmp_path):
    path = saved(tmp_path, "text,content,desk\nfirst,second,x\n")
    assert read(path, LABELLED.using({"category": "Desk", "body": "content"}))[0]["body"] == "second"
    assert read(path, ARTICLES.using(ignore=["content"]))[0]["body"] == "first"
    with pytest.raises(InputError, match="no 'section' column"):
        read(path, LABELLED.using({"category": "section"}))


@pytest.mark.parametrize(
    ("body", "clean"),
    [
        ('<p class="a">甲&amp;乙&nbsp;<b>丙</b></p><script>x<y</script><!-- c --><p>丁', "甲&乙\xa0丙\n\n丁"),
        ("if a<b and c>d, R&D &copy=1 <红楼梦>", "if a<b and c>d, R&D &copy=1 <红楼梦>"),
        ("&lt;p&gt; stays text", "<p> stays text"),
        (unicodedata.normalize("NFD", "café"), "café"),
        ("<!--" * 50_000, "<!--" * 50_000),
    ],
    ids=["markup", "no-markup", "escaped", "accents", "unclosed"],
)
def test_bodies_are_cleaned(body, clean):
    assert read([{"body": body}], ARTICLES)[0]["body"] == clean


BAD = {
    "empty.csv": ("", "the file is empty"),
    "header-only.csv": ("title,category\n", "no rows"),
    "no-category.csv": ("title,desk\na,b\n", r"no category column \(found: 'title', 'desk'\).*--column category=NAME"),
    "unknown-header.tsv": ("foo\tbar\n" + "a long enough headline\tx\n" * 3, "found: 'foo', 'bar'"),
    "ambiguous.csv": ("text,content,label\na,b,c\n", "'text', 'content' could each be the body"),
    "twice.csv": ("title,Title,label\na,b,c\n", "could each be the title"),
    "long-row.csv": ("title,label\na,b\nc,d,e\n", "line 3: 3 cells where the header has 2"),
    "short-row.csv": ('title,label\n"a\nb",c\nd\n', "line 4: 1 cells"),
    "open-quote.csv": ('title,label\na,b\n"c,d\ne,f\n', "line 3: a quoted cell is broken"),
    "broken.jsonl": ('{"title": "a", "label": "b"}\n{"title": \n', "line 2, column 10: broken JSON"),
    "number.jsonl": ('{"title": "a", "label": "b"}\n5\n', "line 2: 5 is not a record"),
    "nested.jsonl": ('{"title": {"a": 1}, "label": "b"}\n', "line 1: the title holds a dict"),
    "deep.json": ("[" * 100_000, "unusable JSON"),
    "long.csv": ("title,label\n" + "长" * 200_001 + ",x\n", "line 2.*limit of 200,000"),
    "cut.csv.gz": (gzip.compress(as_csv().encode())[:-12], "damaged or cut off"),
    "fake.xlsx": (b"PK\x03\x04 nothing", "not a workbook"),
    "fake.parquet": (b"PAR1 nothing", "Parquet file is damaged"),
    "binary.csv": (random.Random(0).randbytes(4000), "not text"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files_are_refused_with_their_cause(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}.*{BAD[name][1]}"):
        read(saved(tmp_path, BAD[name][0], name))


def test_a_few_chinese_words_in_utf_8_are_not_taken_for_windows_1252(tmp_path):
    (tmp_path / "few.csv").write_bytes("word,label\r\n拖沓,negative\r\n扎实,positive\r\n".encode())
    assert next(read_table(tmp_path / "few.csv", ARTICLES.using({"title": "word"}))).columns["title"] == [
        "拖沓",
        "扎实",
    ]
