"""The console in a real browser. Set NEWSZOO_SCREENSHOTS to a folder to keep a picture of each page."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect, sync_playwright
from serving import STORED
from synthetic import ROOT, articles, stream, write_csv

from newszoo.registry import TASKS

MARKUP = "<img src=x onerror=alert(1)>"
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")


@pytest.fixture
def page():
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, faults, hosts = browser.new_page(locale="en-US", viewport={"width": 1200, "height": 800}), [], set()
        expect.set_options(timeout=30_000)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: hosts.add(request.url.split("/")[2].split(":")[0]))
        yield page
        assert (faults, hosts, page.locator("img").count()) == ([], {"127.0.0.1"}, 0)
        browser.close()


def _shoot(page, name):
    if folder := os.environ.get("NEWSZOO_SCREENSHOTS"):
        # A frame is painted only inside the window.
        page.set_viewport_size({"width": 1200, "height": page.evaluate("document.body.scrollHeight")})
        page.wait_for_timeout(300)
        page.screenshot(path=Path(folder, f"{name}.png"))


def _press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def _finished(page):
    expect(page.locator("h1 .badge")).to_have_text("succeeded", timeout=240_000)


def test_from_a_spreadsheet_to_a_corrected_live_model(page, start, tmp_path):
    server, book = start("--train", "--admin-token", "secret", token="secret"), Workbook()
    book.active.append(["一月稿件"])
    book.active.append(["题名", "正文", MARKUP])
    for row in articles(240):
        book.active.append([row["title"], row["body"], row["category"].replace("体育", MARKUP)])
    book.save(tmp_path / "稿件.xlsx")

    page.goto(server.address)
    for token, then in (("wrong", "did not accept"), ("secret", "No model is served")):
        page.get_by_label("Token").fill(token)
        _press(page, "Sign in")
        expect(page.get_by_text(then)).to_be_visible()
    page.get_by_role("link", name="Train", exact=True).click()
    page.get_by_label("Table", exact=True).set_input_files(tmp_path / "稿件.xlsx")
    expect(page.get_by_text("no category column")).to_be_visible()
    expect(page.get_by_role("button", name="Start training")).to_be_disabled()
    page.get_by_label("题名").select_option("title")
    expect(page.get_by_label("题名")).to_be_enabled()
    page.get_by_label(MARKUP).select_option("category")
    expect(page.get_by_text("no category column")).to_be_hidden()
    _shoot(page, "train")
    _press(page, "Start training")
    expect(page.locator("h1 .badge")).to_have_text("running")
    _finished(page)
    expect(page.locator("svg polyline").first).to_be_visible()
    expect(page.frame_locator("iframe").get_by_text(MARKUP).first).to_be_visible()

    page.get_by_label("title").fill(f"足球联赛冠军 {MARKUP}")
    page.get_by_label("body").fill("")
    _press(page, "Predict")
    expect(page.locator(".answer")).to_have_text(MARKUP)
    assert {"足球", "联赛", "冠军", "足球联赛"} & set(page.locator("mark").all_inner_texts())
    page.get_by_label("The name that apps call").fill("desk")
    _press(page, "Publish")
    expect(page.get_by_text("desk is live, as version job-1")).to_be_visible()
    _shoot(page, "job")

    asked = {"records": [{"题名": "本周消息"}], "min_precision": 1}
    assert server.call("POST", "/v1/models/desk/predict", asked)["predictions"][0]["review"]
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_text("本周消息")).to_be_visible()
    _shoot(page, "review")
    page.get_by_label("Right category").fill("简讯")
    _press(page, "Save")
    _press(page, "Train on the corrections")
    expect(page.locator("h1")).to_contain_text("Job 2")
    _finished(page)
    assert "简讯" in server.call("GET", "/v1/jobs/2/model")["labels"]

    page.get_by_role("link", name="Jobs").click()
    for number in (1, 2):
        page.get_by_label(f"Job {number}").check()
    _press(page, "Compare side by side")
    expect(page.locator("figcaption").first).to_contain_text("Job 2")
    _shoot(page, "compare")

    # With no rows to compare on, publishing must ask.
    (tmp_path / "newszoo-store/jobs/2/held-back.jsonl").write_text("")
    page.goto(f"{server.address}/#/jobs/2")
    _press(page, "Publish")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be compared")
    assert server.call("GET", "/v1/models/desk")["version"] == "job-1"
    _press(page, "Replace it anyway")
    expect(page.get_by_text("desk is live, as version job-2")).to_be_visible()

    page.goto(f"{server.address}/#/models/desk")
    expect(page.frame_locator("iframe").get_by_text(MARKUP).first).to_be_visible()
    _press(page, "Roll back")
    expect(page.get_by_text("Model card of job-1")).to_be_visible()
    _shoot(page, "model")
    page.goto(f"{server.address}/#/try/desk")
    with page.expect_download() as download:
        page.get_by_label("Predict for a whole table").set_input_files(write_csv(tmp_path / "new.csv", articles(5)))
    assert len(Path(download.value.path()).read_text("utf-8-sig").splitlines()) == 6


def test_each_tasks_playground_in_chinese(page, start, without_training):
    server = start(*(f"{task}={STORED / f'{task}-1'}" for task in TASKS), env=without_training)
    page.goto(server.address)
    _press(page, "中文")
    expect(page.locator("h1")).to_have_text("模型")
    expect(page.locator("header a")).to_have_count(3)
    for task in TASKS:
        page.goto(f"{server.address}/#/try/{task}")
        expect(page.get_by_label("模型", exact=True)).to_have_value(task)
        _press(page, "预测")
        expect(page.locator("[aria-live] :is(.answer, .bars, table)").first).to_be_visible()
        _shoot(page, f"try-{task}")


def test_a_spreadsheet_gives_a_brief_whose_markup_stays_text(page, start, tmp_path, without_training):
    rows = [row | {"title": MARKUP * (row["id"][0] == "2") + row["title"]} for row in stream()]
    page.goto(f"{start('--store', 'store', env=without_training).address}/#/brief")
    page.get_by_label("Articles, as a table").set_input_files(write_csv(tmp_path / "新闻.csv", rows, "gb18030"))
    _press(page, "Write the brief")
    brief = page.frame_locator("iframe")
    expect(brief.locator("article h2").first).to_contain_text(f"{MARKUP}毛伊岛")
    brief.locator("td a").last.click()
    expect(brief.locator("article svg")).to_have_count(3)
    _shoot(page, "brief")
    with page.expect_download() as download:
        _press(page, "Download all events")
    assert len(json.loads(Path(download.value.path()).read_bytes())["events"]) == 3


def test_another_sites_page_cannot_reach_the_api(page, start, tmp_path):
    server, other = start("--store", "store", f"desk={STORED / 'classify-1'}"), start("--store", "other")
    page.goto(f"{other.address}/v2")
    address = f"{server.address}/v1/models/desk"
    page.evaluate("to => fetch(`${to}/reload`, { method: 'POST', mode: 'no-cors' }).catch(() => {})", address)
    page.evaluate("to => fetch(to, { mode: 'no-cors' }).catch(() => {})", address)
    assert 'newszoo_requests_total{route="(none)",status="403"} 2.0' in server.http.get("/metrics").text


def test_every_sentence_has_its_chinese():
    scripts = {path.name: path.read_text("utf-8") for path in (ROOT / "serve/console").glob("*.js")}
    translated = set(re.findall(r'^  "(.+?)": ', scripts.pop("chinese.js").split("TERMS")[0], re.M))
    assert set(re.findall(r'\bt\("(.+?)"[,)]', "".join(scripts.values()))) == translated
