"""How a log keeps to a process, as one HTML page."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import TYPE_CHECKING

from structpr.core.edits import Edit
from structpr.draw.diagram import Mark
from structpr.draw.pages import heads, page, page_text, percent, table

if TYPE_CHECKING:
    from structpr.model.conformance import Summary

_MOST_ACTIVITIES = 100
_MOST_VARIANTS = 10
_MOST_MOVES = 200  # of one variant
# From the rarest deviations to the commonest. Black text can be read on each.
_FILLS = ("#fde3d6", "#fbc4a8", "#f59b72")

_STYLE = """
.process svg { display: block; max-width: 100%; min-width: 40rem; height: auto; margin: 0; }
.moves { text-align: left; line-height: 1.9; }
.moves span { border-radius: 4px; padding: .1rem .35rem; background: #f1f4f8; font-size: 13px;
  display: inline-block; line-height: 1.4; overflow-wrap: anywhere; }
.moves .missing { background: #fff; outline: 1px dashed #b8390e; color: #b8390e; }
.moves .extra, .moves .substitute, .moves .swap { background: #fbc4a8; }
"""


def deviation_marks(summary: Summary) -> dict[str, Mark]:
    """The counts of each activity that deviates, in a colour that deepens with them."""
    totals = summary.missing + summary.extra
    most = max(totals.values(), default=1)
    marks = {}
    for activity, total in totals.items():
        counts = (summary.missing[activity], "missing"), (summary.extra[activity], "extra")
        note = ", ".join(f"{count:,} {kind}" for count, kind in counts if count)
        marks[activity] = Mark(note, _FILLS[math.ceil(len(_FILLS) * total / most) - 1])
    return marks


def process_report(summary: Summary, title: str, svg: str | None, remark: str = "") -> str:
    """`svg` is the picture with `deviation_marks`. Without one, `remark` says why."""
    sections = _tiles(summary), _picture(svg, remark), _activities(summary), _variants(summary)
    return page(title, sections, _STYLE)


def _number(value: float, form: str) -> str:
    return "–" if math.isnan(value) else format(value, form)


def _tiles(summary: Summary) -> str:
    tiles = {
        "mean fitness": _number(summary.mean_fitness, ".4f"),
        "of the cases conform": percent(summary.share_conforming) if summary.cases else "–",
        "cases": f"{summary.cases:,}",
        "total cost": _number(summary.total_cost, ",.10g"),
    }
    shown = "".join(f"<div><b>{value}</b>{name}</div>" for name, value in tiles.items())
    return f'<div class="tiles">{shown}</div>'


def _picture(svg: str | None, remark: str) -> str:
    if svg is None:
        return f"<h2>The process</h2><p>It is not drawn: {page_text(remark)}.</p>"
    inline = re.sub(r"(?s)\A.*?(?=<svg)", "", svg)
    # A small picture is not stretched to the least width of a large one.
    width = re.search(r'width="(\d+)pt"', inline)
    if width and int(width[1]) < 480:
        inline = inline.replace("<svg", '<svg style="min-width: 0"', 1)
    return (
        "<h2>The process</h2><p>An activity's box says how often it is missing where the process "
        "needs it, and how often it occurs where the process has no place for it. One that stands "
        f'in several places has its totals in each.</p><div class="scroll process">{inline}</div>'
    )


def _commonest(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))


def _activities(summary: Summary) -> str:
    totals = summary.missing + summary.extra
    if not totals:
        return ""
    most = max([*summary.missing.values(), *summary.extra.values()])

    def cell(count: int) -> str:
        if not count:
            return "<td></td>"
        return f'<td class="bar" style="background-size: {count / most:.1%} 70%">{count:,}</td>'

    rows = (
        f'<th scope="row">{page_text(x)}</th>{cell(summary.missing[x])}{cell(summary.extra[x])}'
        for x in _commonest(totals)[:_MOST_ACTIVITIES]
    )
    cut = ""
    if len(totals) > _MOST_ACTIVITIES:
        cut = f"<p>The first {_MOST_ACTIVITIES} of {len(totals):,}.</p>"
    head = heads("activity", kind="text") + heads("missing", "extra")
    return f"<h2>Activities that deviate</h2>{cut}{table(head, rows)}"


def _move(move: Edit) -> str:
    sides = filter(None, (move.ideal_symbols, move.observed_symbols))
    names = " → ".join(", ".join(map(page_text, side)) for side in sides)
    if move.kind == "match":
        return f"<span>{page_text(move.observed)}</span>"
    return f'<span class="{move.kind}"><i>{move.kind}</i> {names}</span>'


def _variants(summary: Summary) -> str:
    rows = []
    for moves, count in summary.deviations.most_common(_MOST_VARIANTS):
        shown = " ".join(map(_move, moves[:_MOST_MOVES]))
        if len(moves) > _MOST_MOVES:
            shown += f" and {len(moves) - _MOST_MOVES:,} more"
        cost = sum(move.cost for move in moves)
        rows.append(f'<td>{count:,}</td><td>{cost:.6g}</td><td class="moves">{shown}</td>')
    if not rows:
        return ""
    head = heads("cases", "cost") + heads("moves", kind="text")
    return (
        "<h2>Commonest deviant traces</h2><p>Where several alignments are equally cheap, "
        f"one is shown and counted.</p>{table(head, rows)}"
    )
