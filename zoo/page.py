"""The parts of a report: one HTML file with inline SVG, no script, and every value escaped."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

COLOURS = ("#1f6fb2", "#d9730d", "#2e8b57", "#8e5bb5", "#c23b3b", "#17a2b8", "#8c6d31", "#d667b0", "#9a9a10", "#222222")
GREY = "#a9b1bc"
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 420, 290, 52, 14, 30, 42

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1 { overflow-wrap: anywhere } h2 { margin-top: 2.2rem; border-bottom: 1px solid #d8dee6 } p { color: #4a5563 }
.wide { overflow-x: auto; margin-bottom: 1rem }
 table { border-collapse: collapse } th { text-align: left; white-space: nowrap }
td, th { padding: .25rem .7rem; border-bottom: 1px solid #e6eaef } td { min-width: 4em }
.number, .grid td { text-align: right; font-variant-numeric: tabular-nums; min-width: 0 }
.grid td, .grid th { padding: .25rem .4rem; border: 1px solid #fff; min-width: 1.8em }
.grid thead th { writing-mode: vertical-lr; text-align: end } svg { max-width: 100%; height: auto; margin-right: 1rem }
svg text { font-size: 12px; fill: #4a5563 }
"""


def page(title: str, parts: Iterable[str], language: str = "en", style: str = "") -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    return (
        f'<!doctype html><html lang="{language}"><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
        f'content="{policy}"><meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>{_STYLE}{style}</style><h1>{escape(title)}</h1>\n" + "\n".join(parts) + "</html>\n"
    )


def section(heading: str, note: str, *parts: str) -> str:
    return f"<section><h2>{escape(heading)}</h2><p>{escape(note)}</p>{''.join(parts)}</section>"


def table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, int | float):
            return (
                f'<td class="number">{value:.3f}</td>'
                if isinstance(value, float)
                else f'<td class="number">{value}</td>'
            )
        return f"<td>{escape('' if value is None else str(value))}</td>"

    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def score_tables(metrics: Mapping[str, Any]) -> list[str]:
    """Each figure beside its baseline's, then a table for each list of rows."""
    baseline = metrics["baseline"]
    rows = [(name, value, baseline.get(name)) for name, value in metrics.items() if not isinstance(value, list | dict)]
    lists = [value for value in metrics.values() if isinstance(value, list) and value]
    return [table(("", "model", baseline["name"]), rows), *(table(list(x[0]), map(dict.values, x)) for x in lists)]


def heat_table(names: Sequence[str], counts: Sequence[Sequence[int]]) -> str:
    """A square of counts, each shaded by its share of its row: blue on the diagonal, orange off it."""
    head = "".join(f"<th>{escape(name)}</th>" for name in names)
    lines = []
    for number, (name, row) in enumerate(zip(names, counts, strict=True)):
        shades = [round(170 * (count / max(sum(row), 1)) ** 0.6) for count in row]
        cells = (
            f'<td style="background:{COLOURS[at != number]}{shade:02x}">{count or ""}</td>'
            for at, (count, shade) in enumerate(zip(row, shades, strict=True))
        )
        lines.append(f"<tr><th>{escape(name)}</th>{''.join(cells)}</tr>")
    return (
        f'<div class="wide"><table class="grid"><thead><tr><th></th>{head}</tr></thead>{"".join(lines)}</table></div>'
    )


def line_chart(
    series: Mapping[str, Sequence[tuple[float, float]]],
    x_name: str,
    y_name: str,
    band: Sequence[tuple[float, float, float]] = (),
) -> str:
    """`band` is shaded behind the lines, and holds (x, low, high)."""
    outline = [(x, low) for x, low, _ in band] + [(x, high) for x, _, high in reversed(band)]
    xs, ys = (_ticks([point[axis] for points in (*series.values(), outline) for point in points]) for axis in (0, 1))

    def x_at(x: float) -> float:
        return round(LEFT + (x - xs[0]) / (xs[-1] - xs[0]) * (WIDTH - LEFT - RIGHT), 1)

    def y_at(y: float) -> float:
        return round(HEIGHT - BOTTOM - (y - ys[0]) / (ys[-1] - ys[0]) * (HEIGHT - TOP - BOTTOM), 1)

    def text(x: float, y: float, content: str, anchor: str = "middle", more: str = "") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{escape(content)}</text>'

    parts = [f'<path d="M{LEFT} {y_at(y)}H{WIDTH - RIGHT}" stroke="#e6eaef"/>' for y in ys]
    parts += [text(LEFT - 6, y_at(y) + 4, f"{y:g}", "end") for y in ys]
    parts += [text(x_at(x), HEIGHT - BOTTOM + 17, f"{x:g}") for x in xs]
    parts.append(text((LEFT + WIDTH) / 2, HEIGHT - 6, x_name))
    parts.append(text(-(HEIGHT - BOTTOM + TOP) / 2, 12, y_name, more='transform="rotate(-90)"'))
    if outline:
        corners = " ".join(f"{x_at(x)},{y_at(y)}" for x, y in outline)
        parts.append(f'<polygon points="{corners}" fill="{COLOURS[0]}" fill-opacity=".16"/>')
    for number, (name, points) in enumerate(series.items()):
        colour, places = COLOURS[number % len(COLOURS)], [(x_at(x), y_at(y)) for x, y in points]
        path = " ".join(f"{x},{y}" for x, y in places)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [
            f'<circle cx="{x}" cy="{y}" r="{2.5 if len(places) < 30 else 1.2}" fill="{colour}"/>' for x, y in places
        ]
        indent = LEFT + sum(6.5 * len(earlier) + 20 for earlier in list(series)[:number])
        parts.append(text(indent, 14, f"● {name}", "start", f'style="fill:{colour}"'))
    label = escape(f"{y_name} by {x_name}")
    return f'<svg role="img" aria-label="{label}" width="{WIDTH}" viewBox="0 0 {WIDTH} {HEIGHT}">{"".join(parts)}</svg>'


def scatter(points: Sequence[Sequence[float]], names: Sequence[str], groups: Sequence[str] | None = None) -> str:
    """A map of names, less those that would cover an earlier one; or with `groups`, of dots coloured by those."""
    width, height, margin = 900, 540, 36
    lows, highs = ([pick(point[axis] for point in points) for axis in (0, 1)] for pick in (min, max))
    sides = list(zip(lows, highs, (width, height), strict=True))
    commonest = Counter(filter(None, groups or ())).most_common(len(COLOURS))
    colours = {group: colour for (group, _), colour in zip(commonest, COLOURS, strict=False)}
    parts, written = [], list[tuple[float, float, float]]()
    for number, (point, name) in enumerate(zip(points, names, strict=True)):
        x, y = (
            round(margin + (value - low) / (high - low or 1) * (size - 2 * margin), 1)
            for value, (low, high, size) in zip(point, sides, strict=True)
        )
        if groups is None:
            half = sum(3.5 if character.isascii() else 6.5 for character in name)
            if all(abs(x - left) > half + reach or abs(y - top) > 13 for left, top, reach in written):
                written.append((x, y, half))
                parts.append(f'<text x="{x}" y="{y}" text-anchor="middle">{escape(name)}</text>')
        else:
            colour = colours.get(groups[number], GREY)
            parts.append(f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"><title>{escape(name)}</title></circle>')
    legend = " ".join(f'<span style="color:{colour}">● {escape(group)}</span>' for group, colour in colours.items())
    return f'<p>{legend}</p><svg role="img" aria-label="map" viewBox="0 0 {width} {height}">{"".join(parts)}</svg>'


def _ticks(values: Sequence[float]) -> list[float]:
    """About five round numbers that span the values."""
    low, high = min(values), max(values)
    least = 1 if all(isinstance(value, int) for value in values) else 0.001
    steps = (factor * 10**power for power in range(-3, 20) for factor in (1, 2, 5))
    step = next(each for each in steps if each >= max((high - low) / 5, least))
    first, last = int(round(low / step, 6) // 1), -int(round(-high / step, 6) // 1)
    return [round(number * step, 6) for number in range(first, max(last, first + 1) + 1)]
