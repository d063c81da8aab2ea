"""State diagrams."""

from os import PathLike

from structpr.automata.finite import Automaton
from structpr.core.limits import check_limit, limit
from structpr.core.symbols import escape
from structpr.draw.render import picture_format, render, write_picture


def _text(text: str) -> str:
    """Text that Graphviz shows as it is."""
    import graphviz

    shown = text if text.isprintable() else escape(text)
    return str(graphviz.escape(shown.replace("&", "&amp;")))


def automaton_dot(automaton: Automaton) -> str:
    import graphviz

    graph = automaton.to_networkx()
    font = {"fontname": "Helvetica"}
    dot = graphviz.Digraph(graph_attr={"rankdir": "LR"}, node_attr=font, edge_attr=font)
    ids = {name: str(number) for number, name in enumerate(graph)}
    for name, data in graph.nodes(data=True):
        label = _text(name) + ("\\n" + _text(data["output"]) if "output" in data else "")
        dot.node(
            ids[name], graphviz.nohtml(label), shape="doublecircle" if data["final"] else "circle"
        )
        if data["start"]:
            dot.node("start", "", shape="none", width="0")
            dot.edge("start", ids[name])
    for source, target, data in graph.edges(data=True):
        weight = f" / {data['weight']:.3g}" if "weight" in data else ""
        dot.edge(ids[source], ids[target], graphviz.nohtml(_text(data["label"] + weight)))
    return str(dot.source)


def draw_automaton(automaton: Automaton, path: str | PathLike[str]) -> None:
    if picture_format(path) != "dot":
        check_limit("drawn_states", automaton.n_states, f"a picture of {automaton.n_states} states")
    write_picture(automaton_dot(automaton), path)


def notebook_svg(automaton: Automaton) -> str | None:
    small = automaton.n_states <= limit("drawn_states")
    return render(automaton_dot(automaton), "svg").decode() if small else None
