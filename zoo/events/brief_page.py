"""The brief as one page, in Chinese or English. It has no script, and every value is escaped."""

from collections.abc import Mapping
from html import escape
from typing import Any

from newszoo.page import page
from newszoo.tables.cells import spelled

_WORDS = {
    "title": ("新闻简报", "News brief"),
    "story": ("{articles:,} 篇报道，归为 {groups:,} 组连续报道。", "{articles:,} articles in {groups:,} stories. "),
    "event": ("{articles:,} 篇报道，归为 {groups:,} 个事件。", "{articles:,} articles in {groups:,} events. "),
    "period": ("自 {first} 起，最后一天有 {today:,} 篇。", "They run from {first}, with {today:,} on the last day. "),
    "undated": ("另有 {undated:,} 篇没有日期。", "{undated:,} have no date."),
    "heat": ("热度", "Heat"),
    "reports": ("报道", "Articles"),
    "today": ("当日", "Last day"),
    "value": ("新闻价值", "Value"),
    "tomorrow": ("明日预计", "Tomorrow"),
    "negative": ("负面", "negative"),
    "rising": ("骤升", "sharp rise"),
    "new": ("新", "new"),
    "reprints": ("含 {} 篇转载", "{} reprints"),
    "curve": ("热度（线）与每日篇数（柱）", "Heat (line) and articles a day (bars)"),
    "timeliness": ("时效", "Timeliness"),
    "importance": ("重要", "Importance"),
    "prominence": ("显著", "Prominence"),
    "proximity": ("接近", "Proximity"),
    "interest": ("趣味", "Interest"),
    "note": (
        "热度是随时间衰减的报道数，每三天减半。新闻价值取近期分量最重的三篇，五项要素来自其中最高的一篇。明日预计给出中位数和八成区间。",
        "Heat counts articles, and halves every three days. Value is that of the three weightiest recent articles, and "
        "the factors are the first one's. Tomorrow is a median, with its 80% range.",
    ),
}
_STYLE = """
body { max-width: 62rem } h1 { margin-bottom: 0 } a { color: inherit; text-decoration: none } a:hover { color: #1f6fb2 }
h2 { font-size: 1.25rem; margin: 2.4rem 0 .4rem; border: 0; overflow-wrap: anywhere } h2 b { color: #c23b3b }
article { border-top: 1px solid #d8dee6; margin-top: 2rem } article h2 { margin-top: 1.2rem } table { width: 100% }
th.number { text-align: right } td.number { white-space: nowrap } td:first-child { min-width: 0; color: #c23b3b }
.tag { font-size: .8rem; padding: .05rem .45rem; border-radius: .7rem; background: #e8f0f8; color: #1a5c94;
 white-space: nowrap } .tag.alert { background: #fbe9e7; color: #a92d2d } small, .keywords { color: #5d6877 }
.sides { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem } .sides > div { flex: 1 1 19rem; min-width: 0 }
ol { flex: 2 1 24rem; margin: .4rem 0; padding: 0; list-style: none; min-width: 0; overflow-wrap: anywhere }
li { border-left: 2px solid #d8dee6; padding: 0 0 .8rem 1rem } li:first-child { border-color: #c23b3b }
time { font-size: .85rem; color: #1f6fb2; margin-right: .5rem } li p { margin: .1rem 0 0; font-size: .92rem }
dl { display: flex; flex-wrap: wrap; gap: .2rem 1.4rem; margin: .4rem 0 } dt { font-size: .8rem; color: #5d6877 }
dd { margin: 0; font-size: 1.2rem; font-weight: 600 } dd small { font-size: .8rem; font-weight: 400 }
svg { margin: 0; width: 100% } svg text { font-size: 11px } meter { width: 4rem; flex: none }
.factor { display: flex; gap: .5rem; align-items: baseline; font-size: .85rem } .factor span { flex: none }
:lang(en) .factor span { width: 5.5em } @media print { article { break-inside: avoid } }
@media (max-width: 40rem) { .more { display: none } }
"""
WIDTH, HEIGHT, TOP, BOTTOM = 340, 120, 20, 18
Story = Mapping[str, Any]


def render(stories: list[dict[str, Any]], facts: Mapping[str, Any], language: str) -> str:
    words = {key: pair[language == "en"] for key, pair in _WORDS.items()}
    days = facts.get("days", [])
    summary = (
        words[facts["level"]] + (words["period"] if days else "") + (words["undated"] if facts.get("undated") else "")
    )
    figures = [_figures(story, words) for story in stories]
    kinds = ["number" + " more" * (name not in (words["heat"], words["value"])) for name in figures[0]]
    head = "".join(f'<th class="{kind}">{name}</th>' for kind, name in zip(kinds, figures[0], strict=True))
    rows = "".join(
        f'<tr><td>{at}</td><td><a href="#s{at}">{escape(story["title"])}</a> {_tags(story, days, words)}</td>'
        + "".join(f'<td class="{kind}">{x}</td>' for kind, x in zip(kinds, own.values(), strict=True))
        + "</tr>"
        for at, (story, own) in enumerate(zip(stories, figures, strict=True), 1)
    )
    parts = [
        f"<p>{summary.format(**facts)}</p>",
        f"<table><thead><tr><th></th><th></th>{head}</tr></thead><tbody>{rows}</tbody></table>",
        *(_article(at, *pair, days, words) for at, pair in enumerate(zip(stories, figures, strict=True), 1)),
        f"<p><small>{words['note']}</small></p>",
    ]
    return page(" ".join([words["title"], *days[-1:]]), parts, "en" if language == "en" else "zh-CN", _STYLE)


def _figures(story: Story, words: Mapping[str, str]) -> dict[str, str]:
    figures = {"heat": f"{story['heat']:.1f}", "reports": f"{len(story['articles']):,}"}
    if "counts" in story:
        figures["today"] = f"{story['counts'][-1]:,}"
    figures["value"] = f"{story['value']:.{1 + (story['scale'] <= 1)}f}<small> / {story['scale']:g}</small>"
    if story.get("tomorrow"):
        figures["tomorrow"] = "{1:,} <small>({0:,}–{2:,})</small>".format(*story["tomorrow"])
    return {words[name]: figure for name, figure in figures.items()}


def _tags(story: Story, days: list[str], words: Mapping[str, str]) -> str:
    is_new = len(days) > 1 and story["first"] == days[-1]
    alerts = {"new": is_new, "rising": story.get("is_rising") and not is_new, "negative": story["negative"] >= 0.5}
    tags = [f'<span class="tag">{escape(spelled(story["category"]))}</span>'] * (story["category"] is not None)
    return " ".join([*tags, *(f'<span class="tag alert">{words[name]}</span>' for name in alerts if alerts[name])])


def _article(number: int, story: Story, figures: Mapping[str, str], days: list[str], words: Mapping[str, str]) -> str:
    steps = "".join(
        f"<li><time>{step['date'] or ''}</time><b>{escape(step['title'])}</b>"
        f"<p>{escape(step['sentence']) * _says_more(step)}</p></li>"
        for step in story["timeline"][:: -1 if days else 1]
    )
    factors = "".join(
        f'<div class="factor"><span>{words[name]}</span><meter value="{factor["score"]}"></meter>'
        f"<small>{escape(_evidence(factor))}</small></div>"
        for name, factor in story["factors"].items()
    )
    curve = _curve(story, days, words["curve"]) if len(days) > 1 else ""
    reprints = f" · {words['reprints'].format(len(story['reprints']))}" if story["reprints"] else ""
    return (
        f'<article id="s{number}"><h2><b>{number}</b> {escape(story["title"])}</h2>{_tags(story, days, words)} '
        f'<span class="keywords">{escape(" · ".join(story["keywords"]))}{reprints}</span><div class="sides"><div><dl>'
        + "".join(f"<div><dt>{name}</dt><dd>{figure}</dd></div>" for name, figure in figures.items())
        + f"</dl>{curve}{factors}</div><ol>{steps}</ol></div></article>"
    )


def _says_more(step: Mapping[str, str]) -> bool:
    return len(step["sentence"]) > len(step["title"]) + 20 or len(set(step["sentence"]) - set(step["title"])) > 12


def _evidence(factor: Mapping[str, Any]) -> str:
    found = (each for name, each in factor.items() if name != "time" and isinstance(each, str | list))
    return " · ".join(word for each in found for word in ([each] if isinstance(each, str) else each[:4]))


def _curve(story: Story, days: list[str], label: str) -> str:
    step, base = WIDTH / len(days), HEIGHT - BOTTOM
    scale = (base - TOP) / max(*story["curve"], *story["counts"], 1)
    bars = "".join(
        f'<rect x="{(at + 0.15) * step:.1f}" y="{base - count * scale:.1f}" width="{0.7 * step:.1f}" '
        f'height="{count * scale:.1f}" fill="#b9cfe5"><title>{day}: {count}</title></rect>'
        for at, (day, count) in enumerate(zip(days, story["counts"], strict=True))
        if count
    )
    line = " ".join(f"{(at + 0.5) * step:.1f},{base - heat * scale:.1f}" for at, heat in enumerate(story["curve"]))
    return (
        f'<svg role="img" aria-label="{label}" viewBox="0 0 {WIDTH} {HEIGHT}"><text y="11">{label}</text>'
        f'<path d="M0 {base}H{WIDTH}" stroke="#d8dee6"/>{bars}'
        f'<polyline points="{line}" fill="none" stroke="#c23b3b" stroke-width="2" stroke-linejoin="round"/>'
        f'<text y="{HEIGHT - 4}">{days[0]}</text>'
        f'<text x="{WIDTH}" y="{HEIGHT - 4}" text-anchor="end">{days[-1]}</text></svg>'
    )
