"""A diagram as a Mermaid flowchart, which Mermaid lays out itself."""

import re

from structpr.core.errors import InputError
from structpr.draw.diagram import FAINT, FONT, INK, PAPER, Diagram, Node, printable

_BRACKETS = {"round": ("((", "))"), "box": ("[", "]"), "pill": ("([", "])"), "text": ("[", "]")}


def to_mermaid(diagram: Diagram) -> str:
    if not diagram.is_graph:
        raise InputError(
            "Mermaid draws machines and trees, but not railroad diagrams, lattices or tables; "
            "choose .svg, .png, .pdf, .tex or .dot"
        )
    edges = [edge for edge in diagram.edges if edge.source and edge.target]
    joined = {end for edge in edges for end in (edge.source, edge.target)}
    nodes = [node for node in diagram.nodes if node.id in joined or node.shape != "text"]
    notes = [Node("", [name], "box", fill) for fill, _, name in diagram.legend]
    notes += (Node("", [caption], colour=FAINT) for caption in diagram.captions)
    ids = {node.id: f"n{number}" for number, node in enumerate(nodes)}
    lines = [line for node in nodes for line in _node(ids[node.id], node)]
    for number, edge in enumerate(edges):
        if edge.stroke != "solid":
            link = "-.->" if edge.arrow else "-.-"
        elif edge.bold:
            link = "==>" if edge.arrow else "==="
        else:
            link = "-->" if edge.arrow else "---"
        label = f'|"{_text(edge.lines)}"|' if edge.lines else ""
        lines.append(f"{ids[edge.source or '']} {link}{label} {ids[edge.target or '']}")
        if edge.colour != INK:
            lines.append(f"linkStyle {number} stroke:{edge.colour}")
    lines += (line for number, note in enumerate(notes) for line in _node(f"note{number}", note))
    if diagram.font != FONT:
        lines.append("classDef default font-family:" + re.sub(r"[^\w ]", "", diagram.font))
    return f"flowchart {diagram.direction}\n" + "".join(f"  {line}\n" for line in lines)


def _node(name: str, node: Node) -> list[str]:
    before, after = ("(((", ")))") if node.double else _BRACKETS[node.shape]
    if node.shape == "text":
        style = f"fill:none,stroke:none,color:{node.colour}"
    else:
        style = f"fill:{node.fill or PAPER},stroke:{node.colour},color:{INK}"
    if node.stroke != "solid":
        style += ",stroke-dasharray:4"
    if node.bold:
        style += ",stroke-width:3px"
    text = _text([*node.lines, node.remark] if node.remark else node.lines)
    return [f'{name}{before}"{text or " "}"{after}', f"style {name} {style}"]


def _text(lines: list[str]) -> str:
    """Mermaid reads HTML, Markdown, mathematics and icons in a label, but not in its entities."""
    special = re.compile(r"[!-'*:;<>@\\^_`|~\[\]]|^[-+]|(?<=\d)[.)](?= |$)")
    texts = (special.sub(lambda found: f"#{ord(found[0])};", printable(line)) for line in lines)
    return "<br>".join(texts)
