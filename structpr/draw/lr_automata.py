"""The LR automaton of a grammar, with the items in each state."""

from structpr.automata.lr import LRAutomaton
from structpr.automata.parse_tables import BottomUp
from structpr.core.limits import check_limit
from structpr.draw.automata import Options
from structpr.draw.diagram import (
    PAPER,
    REPAIR,
    REPAIR_FILL,
    RING,
    Diagram,
    Edge,
    Node,
    text_size,
    wrapped,
)
from structpr.grammar.lookahead import members

_MARGIN = 16 + 14j


def lr_diagram(automaton: LRAutomaton, options: Options, bounded: bool = True) -> Diagram:
    """State N has the id `state-N`. If it is `bounded`, one too large raises `LimitError`."""
    grammar = automaton.grammar
    diagram = Diagram(direction=options.direction, font=options.font)
    diagram.nodes.append(Node("start", [], size=1 + 1j))
    diagram.edges.append(Edge("start", "state-0"))
    clashes: dict[int, list[str]] = {}
    for number, token in BottomUp(automaton).clashes():
        clashes.setdefault(number, []).append(grammar.token_names[token])
    for number, state in enumerate(automaton.states):
        node = Node(f"state-{number}", [str(number)], "box", PAPER)
        reductions = automaton.reductions(number)
        for item in state.items:
            line = grammar.rule_text(*item).replace(" -> ", " → ", 1)
            if item in reductions:
                ahead = (grammar.token_names[token] for token in members(reductions[item]))
                line += f"   {{{' '.join(ahead)}}}"
                node.double = node.double or item.production == 0
            node.lines.append(line)
        if number in clashes:
            node.lines.append(f"conflict on {' '.join(clashes[number])}")
            node.colour = REPAIR
            node.fill = REPAIR_FILL
        node.size = text_size(node.lines, options.font) + _MARGIN
        if node.double:
            node.size += RING
        diagram.nodes.append(node)
        labels = {target: [grammar.names[symbol]] for symbol, target in state.gotos.items()}
        for token, target in state.shifts.items():
            labels.setdefault(target, []).append(grammar.token_names[token])
        diagram.edges += (Edge(node.id, f"state-{x}", wrapped(own)) for x, own in labels.items())
    diagram.captions.append("LR(0) items; in braces, the symbols on which LALR(1) reduces")
    if bounded:
        sizes = {
            "drawn_states": (len(automaton.states), "states"),
            "drawn_arcs": (len(diagram.edges), "arrows"),
            "drawn_boxes": (sum(len(state.items) for state in automaton.states), "items"),
        }
        for name, (size, noun) in sizes.items():
            check_limit(name, size, f"a picture of {size:,} {noun} (a .dot file has no limit)")
    return diagram
