"""A diagram as TikZ: a named node for each of its own, in the places that Graphviz finds."""

import unicodedata
from collections.abc import Iterator

from structpr.draw.diagram import FONT, INK, RING, Diagram, Edge, Node, printable
from structpr.draw.layout import bounds, laid_out

_SCALE = 0.72  # which turns the diagram's type into LaTeX's 10 points
_LONGEST = 15_000  # TeX has no length above 16,383 points
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_MATHEMATICS = {
    **{chr(0x3B1 + index): name for index, name in enumerate(_GREEK.split()) if name != "-"},
    "Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Ξ": "Xi", "Π": "Pi", "Σ": "Sigma",
    "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega", "→": "rightarrow", "←": "leftarrow", "∅": "emptyset",
    "×": "times", "≥": "geq", "≤": "leq", "…": "ldots", "¬": "neg", "∧": "wedge", "∨": "vee",
    "□": "sqcup", "⊢": "vdash", "⊣": "dashv",
}  # fmt: skip
_COMMANDS = {
    **{char: f"$\\{name}$" for char, name in _MATHEMATICS.items()},
    **{char: f"\\{char}" for char in "&%#"},
    # The typewriter font has these in every encoding; the others put ¡, ¿ or dashes there.
    **{char: f"\\texttt{{\\char{ord(char)}}}" for char in '\\{}_^~<>|"$'},
    **{char: f"{{{char}}}" for char in "[]*"},
    **{char: f"{char}\\kern0pt{{}}" for char in "-'!?"},  # no ligatures
    "`": "\\`{}",
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0307\u0308\u030a\u030c\u0327"


def tex_text(text: str) -> str:
    r"""Text that LaTeX sets as it is.

    >>> print(tex_text("50% ε"))
    50\% $\varepsilon$
    """
    return "".join(_COMMANDS.get(char) or _letter(char) for char in printable(text))


def _letter(char: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", char))
    accented = base.isascii() and marks and marks[0] in _ACCENTS and ord(char) < 0x180
    if char.isascii() or accented or char in "ßøØæÆœŒłŁ":
        return char
    # pdfLaTeX stops at a character that its fonts lack, so it gets the code point.
    return f"\\ifdefined\\Umathchar {char}\\else\\texttt{{U+{ord(char):04X}}}\\fi{{}}"


def to_tikz(diagram: Diagram, document: bool) -> str:
    """A `tikzpicture`, or a whole document whose page fits it."""
    diagram = laid_out(diagram)
    low, high = bounds(diagram)
    scale = min(_SCALE, _LONGEST / max((high - low).real, (high - low).imag))
    colours = {each.colour for each in diagram.nodes} | {each.colour for each in diagram.edges}
    colours |= {node.fill for node in diagram.nodes if node.fill}
    family = "\\sffamily" if diagram.font == FONT else _family(diagram.font.lower())
    lines = [
        f"\\begin{{tikzpicture}}[x={scale:.3g}pt, y=-{scale:.3g}pt, >=latex, line width=0.6pt,",
        f"  every node/.style={{inner sep=0pt, align=center, font={family}}},",
        f"  note/.style={{font={family}\\footnotesize}}]",
        *(f"  \\definecolor{{c{c[1:]}}}{{HTML}}{{{c[1:].upper()}}}" for c in sorted(colours)),
        f"  \\useasboundingbox {_point(low)} rectangle {_point(high)};",
        *(f"  {line}" for edge in diagram.edges for line in _edge(edge)),
        *(f"  {line}" for node in diagram.nodes for line in _node(node, scale)),
        "\\end{tikzpicture}",
    ]
    if not document:
        return "\n".join(["% Needs \\usepackage{tikz}.", *lines, ""])
    page = (high - low) * scale + 2 + 2j
    head = [
        "\\documentclass{article}",
        f"\\usepackage[papersize={{{page.real:.0f}pt,{page.imag:.0f}pt}}, margin=0pt]{{geometry}}",
        "\\usepackage{tikz}",
        "\\pagestyle{empty}",
        "\\begin{document}",
        "\\noindent",
    ]
    return "\n".join([*head, *lines, "\\end{document}", ""])


def _family(font: str) -> str:
    if "mono" in font or "courier" in font:
        return "\\ttfamily"
    return "\\sffamily" if "sans" in font or "arial" in font else "\\rmfamily"


def _point(point: complex) -> str:
    return f"({point.real:.1f},{point.imag + 0:.1f})"


def _text(lines: list[str]) -> str:
    return "{" + "\\\\".join(map(tex_text, lines)) + "}"


def _pen(item: Node | Edge) -> list[str]:
    options = [f"draw=c{item.colour[1:]}"]
    if item.bold:
        options.append("line width=1.5pt")
    if item.stroke != "solid":
        options.append(f"densely {item.stroke}")
    return options


def _node(node: Node, scale: float) -> Iterator[str]:
    at = node.at or 0
    half = (node.size or 0) / 2
    options = _pen(node)
    if node.fill:
        options.append(f"fill=c{node.fill[1:]}")
    if node.shape == "pill":
        options.append(f"rounded corners={8 * scale:.1f}pt")
    pen = ", ".join(options)
    if node.shape == "round":
        for radii in [half, half - RING / 2] if node.double else [half]:
            yield f"\\path[{pen}] {_point(at)} ellipse ({radii.real:.1f} and {radii.imag:.1f});"
    elif node.shape != "text":
        yield f"\\path[{pen}] {_point(at - half)} rectangle {_point(at + half)};"
    if any(node.lines):
        styles = []
        if node.flush:
            styles.append("anchor=west")
            at -= half.real
        if node.small:
            styles.append("note")
        if node.shape == "text" and node.colour != INK:
            styles.append(f"text=c{node.colour[1:]}")
        style = f"[{', '.join(styles)}]" if styles else ""
        yield f"\\node{style} ({node.id}) at {_point(at)} {_text(node.lines)};"


def _edge(edge: Edge) -> Iterator[str]:
    points = list(map(_point, edge.curve))
    pieces = zip(points[1::3], points[2::3], points[3::3], strict=True)
    path = points[0] + "".join(f" .. controls {a} and {b} .. {end}" for a, b, end in pieces)
    if edge.tip is not None:
        path += f" -- {_point(edge.tip)}"
    options = [*_pen(edge), "->"] if edge.arrow else _pen(edge)
    yield f"\\path[{', '.join(options)}] {path};"
    if edge.label_at is not None:
        yield f"\\node[text=c{edge.colour[1:]}] at {_point(edge.label_at)} {_text(edge.lines)};"
