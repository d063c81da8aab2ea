"""What the HTML reports share. A report is one file, with no script and nothing to fetch."""

from collections.abc import Iterable
from html import escape
from typing import Any

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; } h2 { font-size: 1.1rem; margin: 2rem 0 .3rem; }
p { color: #566070; margin: .2rem 0 .7rem; }
.tiles { display: flex; flex-wrap: wrap; gap: .7rem; }
.tiles div { background: #f1f4f8; border-radius: 6px; padding: .6rem 1.1rem; color: #566070; }
.tiles b { display: block; font-size: 1.5rem; color: #1c2430; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; text-align: right; border-bottom: 1px solid #e2e6ec; }
.text, tbody th { text-align: left; overflow-wrap: break-word; max-width: 18rem; }
.why { text-align: left; white-space: pre-wrap; overflow-wrap: anywhere;
  font: 13px ui-monospace, monospace; }
.bar { min-width: 6rem; background: linear-gradient(#b9d8ec, #b9d8ec) 0 50% no-repeat; }
"""


def page(title: str, sections: Iterable[str], style: str = "") -> str:
    """The sections are HTML, and the empty ones are left out."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{page_text(title)}</title>\n<style>{_STYLE}{style.lstrip()}</style></head>\n"
        f"<body><h1>{page_text(title)}</h1>\n"
        + "\n".join(filter(None, sections))
        + "\n</body></html>\n"
    )


def page_text(value: Any) -> str:
    """Users' text, with invisible characters spelled out."""
    return escape("".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(value)))


def percent(rate: float) -> str:
    """Never rounds to all or none what is not."""
    shown = f"{rate:.1%}"
    if 0 < rate < 1:
        return {"100.0%": "&gt;99.9%", "0.0%": "&lt;0.1%"}.get(shown, shown)
    return shown


def bar(rate: float | None) -> str:
    if rate is None:
        return "<td>–</td>"
    return f'<td class="bar" style="background-size: {rate:.1%} 70%">{percent(rate)}</td>'


def table(head: str, rows: Iterable[str], kind: str = "") -> str:
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<div class="scroll"><table class="{kind}"><thead><tr>{head}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )


def heads(*names: str, kind: str = "") -> str:
    return "".join(f'<th scope="col" class="{kind}"><span>{name}</span></th>' for name in names)
