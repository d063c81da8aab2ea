"""An evaluation as one HTML file, with its plots inline, no script and nothing to fetch."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from structpr.draw.pages import bar, heads, page, page_text, percent, table

_MOST_CURVES = 12
_MOST_CHARACTERS = 2000  # of the string of a worst error
_MOST_PAIRS = 5  # of confused classes, above a matrix
_MOST_IN_MATRIX = 60  # classes; beyond, only the commonest confusions are listed

_STYLE = """
.matrix td { text-align: center; min-width: 1.1rem; padding: .3rem .4rem;
  border: 1px solid #e2e6ec; }
.matrix thead th { text-align: center; vertical-align: bottom; padding: .3rem .4rem; }
.upright span { writing-mode: vertical-rl; rotate: 180deg; max-height: 12rem; text-align: left; }
.plot { display: flex; flex-wrap: wrap; gap: 1rem; align-items: flex-start; }
.plot figure { margin: 0; width: 220px; overflow-wrap: anywhere; text-align: center; }
svg text { font-size: 12px; fill: #566070; }
"""


def html_report(evaluation: Mapping[str, Any], title: str = "Evaluation") -> str:
    """The page for `Evaluation.to_dict(curves=True)`."""
    evaluation = _in_natural_order(evaluation)
    sections = (_summary, _commonest, _classes, _confusion, _roc, _folds, _worst)
    return page(title, (section(evaluation) for section in sections), _STYLE)


def _in_natural_order(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """Classes that are sorted as text are sorted with 2 before 10. An author's order stays."""
    names = [str(entry["class"]) for entry in data["classes"]]
    if names != sorted(names):
        return data
    keys = [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name) for name in names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    classes = [data["classes"][at] for at in order]
    confusion = [[data["confusion"][row][column] for column in order] for row in order]
    return {**data, "classes": classes, "confusion": confusion}


def _summary(data: Mapping[str, Any]) -> str:
    wrong = data["samples"] - data["correct"] - data["rejected"] - data["unknown"]
    counts = {"samples": data["samples"], "wrong": wrong, "rejected": data["rejected"]}
    counts |= {name: data[name] for name in ("unknown", "ties") if data[name]}
    tiles = "".join(f"<div><b>{count:,}</b>{name}</div>" for name, count in counts.items())
    if "mean_loss" in data:
        tiles = f"<div><b>{data['mean_loss']:.4g}</b>mean loss</div>{tiles}"
    return (
        f'<div class="tiles"><div><b>{percent(data["accuracy"])}</b>accuracy</div>{tiles}</div>\n'
        "<p>A sample without a decision counts as an error.</p>"
    )


def _classes(data: Mapping[str, Any]) -> str:
    rates = ("sensitivity", "specificity", "precision")
    rows = (
        f'<th scope="row">{page_text(c["class"])}</th><td>{c["samples"]:,}</td>'
        f"<td>{c['undecided']:,}</td>{''.join(bar(c[rate]) for rate in rates)}"
        for c in data["classes"]
    )
    head = heads("class", kind="text") + heads("samples", "undecided", *rates)
    return "<h2>Classes</h2>" + table(head, rows)


def _confusion(data: Mapping[str, Any]) -> str:
    names = [page_text(entry["class"]) for entry in data["classes"]]
    if len(names) > _MOST_IN_MATRIX:
        return ""
    undecided = any(entry["undecided"] for entry in data["classes"])
    most_errors = max((count for count, _, _ in _confusions(data)), default=0)
    rows = []
    for truth, (entry, counts) in enumerate(zip(data["classes"], data["confusion"], strict=True)):
        cells = enumerate([*counts, entry["undecided"]] if undecided else counts)
        row = "".join(
            _cell(count, entry["samples"] if at == truth else most_errors, at == truth)
            for at, count in cells
        )
        rows.append(f'<th scope="row">{names[truth]}</th>{row}')
    kind = "upright" if sum(map(len, names)) > 60 else ""
    columns = [*names, "<i>none</i>"] if undecided else names
    head = "<th></th>" + heads(*columns, kind=kind)
    return (
        "<h2>Confusion matrix</h2><p>A row is the true class, and a column the decision. "
        "Errors are shaded against the commonest.</p>" + table(head, rows, "matrix")
    )


def _cell(count: int, total: int, right: bool) -> str:
    if not count:
        return "<td></td>"
    colour = "0, 114, 178" if right else "213, 94, 0"
    strength = 0.08 + 0.6 * count / total
    return f'<td style="background: rgba({colour}, {strength:.2f})">{count:,}</td>'


def _confusions(data: Mapping[str, Any]) -> list[tuple[int, str, str]]:
    """The count, the truth and the decision of each kind of error, the commonest first."""
    names = [page_text(entry["class"]) for entry in data["classes"]]
    decisions = [*names, "<i>none</i>"]
    found = [
        (count, names[truth], decisions[decided])
        for truth, counts in enumerate(data["confusion"])
        for decided, count in enumerate([*counts, data["classes"][truth]["undecided"]])
        if count and decided != truth
    ]
    return sorted(found, key=lambda cell: -cell[0])


def _commonest(data: Mapping[str, Any]) -> str:
    most = _MOST_IN_MATRIX if len(data["classes"]) > _MOST_IN_MATRIX else _MOST_PAIRS
    rows = [
        f'<td class="text">{truth}</td><td class="text">{decided}</td><td>{count:,}</td>'
        for count, truth, decided in _confusions(data)[:most]
    ]
    head = heads("truth", "decided", kind="text") + heads("samples")
    return "<h2>Commonest confusions</h2>" + table(head, rows) if rows else ""


def _roc(data: Mapping[str, Any]) -> str:
    drawn = sorted((c for c in data["classes"] if c.get("roc")), key=lambda entry: entry["auc"])
    if not drawn:
        return ""
    which = "Each class"
    if len(drawn) > _MOST_CURVES:
        which = f"The {_MOST_CURVES} weakest classes, each"
    return (
        f"<h2>ROC</h2><p>{which} against the rest, with the area under its curve.</p>"
        f'<div class="plot">{"".join(map(_curve, drawn[:_MOST_CURVES]))}</div>'
    )


def _curve(entry: Mapping[str, Any]) -> str:
    left, top = 44, 8
    side = 166
    marks = [
        f'<path d="M{left} {top + side}l{side} -{side}" stroke="#aab" stroke-dasharray="3 4"/>'
    ]
    for tick in (0, 0.5, 1):
        x = left + side * tick
        y = top + side * (1 - tick)
        marks.append(
            f'<path d="M{x:g} {top}v{side}M{left} {y:g}h{side}" stroke="#e2e6ec"/>'
            f'<text x="{x:g}" y="{top + side + 16}" text-anchor="middle">{tick:g}</text>'
            f'<text x="{left - 6}" y="{y + 4:g}" text-anchor="end">{tick:g}</text>'
        )
    path = " ".join(f"{left + side * x:.1f},{top + side * (1 - y):.1f}" for x, y in entry["roc"])
    return (
        f"<figure><figcaption>{page_text(entry['class'])}: {entry['auc']:.3f}</figcaption>"
        f'<svg width="220" height="212" role="img" aria-label="ROC curve">{"".join(marks)}'
        f'<polyline points="{path}" fill="none" stroke="#0072b2" stroke-width="2"/>'
        '<text x="127" y="206" text-anchor="middle">1 − specificity</text>'
        '<text transform="translate(12 91) rotate(-90)" text-anchor="middle">sensitivity</text>'
        "</svg></figure>"
    )


def _folds(data: Mapping[str, Any]) -> str:
    if not 0 < len(data["folds"]) <= _MOST_IN_MATRIX:
        return ""
    rows = (f"<td>{at}</td>{bar(rate)}" for at, rate in enumerate(data["folds"], 1))
    return "<h2>Cross-validation</h2>" + table(heads("fold", "accuracy"), rows)


def _sample(name: str) -> str:
    """A place such as `/home/me/test.csv:7` loses its folders, since a report is passed on."""
    is_place = re.search(r":[0-9]+$", name) and PurePath(name).is_absolute()
    return page_text(PurePath(name).name if is_place else name)


def _string(mistake: Mapping[str, Any]) -> str:
    """The sample itself, unless its id says it all."""
    string = mistake["string"]
    if string is None or string == mistake["id"]:
        return ""
    rest = len(string) - _MOST_CHARACTERS
    more = f"… and {rest:,} more characters" if rest > 0 else ""
    return f"<div><b>{page_text(string[:_MOST_CHARACTERS]) or 'ε'}</b>{more}</div>"


def _worst(data: Mapping[str, Any]) -> str:
    if not data["worst"]:
        return ""
    rows = (
        f'<td class="text">{_sample(m["id"])}</td><td class="text">{page_text(m["truth"])}</td>'
        '<td class="text">'
        f"{'<i>none</i>' if m['decided'] is None else page_text(m['decided'])}</td>"
        f'<td class="why">{_string(m)}{page_text(m["explanation"])}</td>'
        for m in data["worst"]
    )
    head = heads("sample", "truth", "decided", "why", kind="text")
    return "<h2>Worst errors</h2>" + table(head, rows)
