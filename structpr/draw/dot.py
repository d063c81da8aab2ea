"""A diagram in Graphviz's language."""

from html import escape

from structpr.core.lazy import needed_for
from structpr.draw.diagram import FAINT, INK, RING, SIZE, SMALL, Diagram, Edge, Node, printable

ANCHOR = "anchor"  # the node that bare lines belong to, as DOT has no edge without ends
LEGEND_COLUMNS = 5
_SHAPES = {"round": "ellipse", "box": "box", "pill": "box", "text": "plain"}
# With more edges than this, Graphviz is told to settle for a rougher layout.
_MANY_EDGES = 120


def to_dot(diagram: Diagram) -> str:
    with needed_for("drawing", "graphviz"):
        import graphviz

    font = _label([diagram.font])
    settings = {"fontname": font, "pad": "0.15", "bgcolor": "white"}
    if diagram.is_placed:
        settings |= {"layout": "nop2", "outputorder": "edgesfirst"}
    else:
        settings["rankdir"] = diagram.direction
        settings |= {name: str(gap) for name, gap in separations(diagram).items()}
        if len(diagram.edges) > _MANY_EDGES:
            settings |= {"nslimit": "1", "nslimit1": "4", "mclimit": "0.3"}
    if diagram.legend or diagram.captions:
        settings["label"] = _footer(diagram)
    shared = {"fontname": font, "fontsize": str(SIZE), "color": INK, "fontcolor": INK}
    dot = graphviz.Digraph(
        graph_attr=settings, node_attr=shared, edge_attr=shared | {"arrowsize": "0.8"}
    )
    for node in diagram.nodes:
        dot.node(node.id, _label(node.lines, node.flush), **_node(node))
    if any(edge.source is None for edge in diagram.edges):
        dot.node(ANCHOR, "", shape="plain", pos=_point(diagram.nodes[0].at or 0))
    looped = set()
    for number, edge in enumerate(diagram.edges):
        ends = (edge.source or ANCHOR, edge.target or ANCHOR)
        settings = _edge(edge)
        if ends[0] == ends[1] and not edge.curve:
            if ends in looped:  # two loops on one side would cross each other's labels
                side = "s" if diagram.direction in ("LR", "RL") else "w"
                settings |= {"tailport": side, "headport": side}
            looped.add(ends)
        # The spaces keep a label off the lines and the arrowheads beside it.
        label = _label([f" {line} " for line in edge.lines])
        dot.edge(*ends, label or None, id=f"edge-{number}", **settings)
    return str(dot.source)


def separations(diagram: Diagram) -> dict[str, float]:
    """The gaps within and between layers, in inches."""
    if any(edge.stroke == "dashed" for edge in diagram.edges):  # errors crowd every state
        return {"nodesep": 0.55, "ranksep": 0.9}
    return {"nodesep": 0.35, "ranksep": 0.35}


def _label(lines: list[str], flush: bool = False) -> str:
    """Graphviz would otherwise expand entities and `\\N`, and take `<...>` for HTML."""
    import graphviz

    texts = (printable(line).replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    ending = "\\l" if flush else ""
    return graphviz.nohtml("\\n".join(texts) + ending)  # type: ignore[no-any-return]


def _point(point: complex) -> str:
    return f"{point.real:.2f},{0 - point.imag:.2f}"


def _node(node: Node) -> dict[str, str]:
    styles = ["filled"] if node.fill else []
    if node.shape == "pill":
        styles.append("rounded")
    if node.stroke != "solid":
        styles.append(node.stroke)
    settings = {"id": node.id, "shape": _SHAPES[node.shape]}
    if node.size is not None:
        size = node.size - RING if node.double else node.size  # Graphviz adds the ring itself.
        if node.shape == "round" and size.real == size.imag:
            settings["shape"] = "doublecircle" if node.double else "circle"
        elif node.shape == "text":
            settings["shape"] = "none"
        settings |= {"width": f"{size.real / 72:.3f}", "height": f"{size.imag / 72:.3f}"}
        settings |= {"fixedsize": "true", "margin": "0"}
    optional = {
        "style": ",".join(styles),
        "fillcolor": node.fill,
        "fontcolor" if node.shape == "text" else "color": node.colour != INK and node.colour,
        "penwidth": "3.2" if node.current else node.bold and "2.2",
        "class": node.current and "current",
        "peripheries": node.double and "2",
        "fontsize": node.small and str(SMALL),
        "pos": node.at is not None and _point(node.at),
    }
    return settings | {key: value for key, value in optional.items() if value}


def _edge(edge: Edge) -> dict[str, str]:
    tip = [] if edge.tip is None else [f"e,{_point(edge.tip)}"]
    optional = {
        "color": edge.colour != INK and edge.colour,
        "fontcolor": edge.colour != INK and edge.colour,
        "style": edge.stroke != "solid" and edge.stroke,
        "penwidth": edge.bold and "2.2",
        "dir": not edge.arrow and "none",
        "pos": " ".join([*tip, *map(_point, edge.curve)]),
        "lp": edge.label_at is not None and _point(edge.label_at),
    }
    return {key: value for key, value in optional.items() if value}


def _footer(diagram: Diagram) -> str:
    def text(words: str) -> str:
        return escape(printable(words).replace("\\", "\\\\")).replace("]", "&#93;") or " "

    cells = [
        f'<td bgcolor="{fill}" border="1" width="24"> </td>'
        f'<td align="left">{text(name)}</td><td width="6"></td>'
        for fill, _, name in diagram.legend
    ]
    rows = ["".join(cells[at : at + LEGEND_COLUMNS]) for at in range(0, len(cells), LEGEND_COLUMNS)]
    legend = "".join(f"<tr>{row}</tr>" for row in rows)
    parts = []
    if legend:
        parts.append(f'<table border="0" cellspacing="4" cellpadding="3">{legend}</table>')
    parts += (
        f'<font color="{FAINT}" point-size="{SMALL + 1}">{text(caption)}</font>'
        for caption in diagram.captions
    )
    body = "".join(f"<tr><td>{part}</td></tr>" for part in parts)
    return f'<<table border="0" cellspacing="0"><tr><td height="8"></td></tr>{body}</table>>'
