"""Railroad diagrams: which tracks are shown, and under which titles."""

from collections.abc import Mapping

from structpr.core.errors import InputError
from structpr.core.lazy import needed_for
from structpr.core.limits import check_limit
from structpr.core.symbols import quote
from structpr.draw.diagram import (
    FONT,
    PATH,
    Diagram,
    Mark,
)
from structpr.grammar.analysis import reachable
from structpr.grammar.expressions import (
    interleavings,
    leaves,
)
from structpr.grammar.notation import left_text
from structpr.grammar.rules import Grammar, Rule
from structpr.grammar.weights import by_left_side, weigh


def railroad_diagram(
    grammars: Mapping[str, Grammar],
    *,
    font: str = FONT,
    part: int | None = None,
    around: str | None = None,
    marks: Mapping[str, Mark] | None = None,
) -> Diagram:
    """A track for each left side, under its class's name if there are several classes.

    `part` keeps that many tracks of each class, from the nonterminal `around` or the start down.
    `marks` are for the boxes of single symbols, by the symbol.
    """
    with needed_for("a railroad diagram", "railroad-diagrams"):
        from structpr.draw.tracks import Builder, add_track

    if around is not None:
        grammars = {name: each for name, each in grammars.items() if around in each.by_head}
        if not grammars:
            raise InputError(f"there is no rule for {quote(around)}")
    shown = {name: _tracks(each, part, around) for name, each in grammars.items()}
    rules = [rule for tracks in shown.values() for track in tracks for rule in track]
    count = sum(1 + sum(1 for _ in leaves(rule.right)) for rule in rules)
    what = f"a railroad diagram of {len(rules):,} rules (--part N draws N nonterminals)"
    check_limit("drawn_boxes", count, what)
    diagram = Diagram(font=font, is_graph=False)
    y = 0.0
    for name, tracks in shown.items():
        if len(shown) > 1:
            diagram.write(f"class {name}", complex(0, y + 8), PATH)
            y += 26
        builder = Builder(grammars[name], font, marks or {})
        for track in tracks:
            title = left_text(track[0], builder.alphabet)
            if len(shown) == 1 or len(tracks) > 1 or title != name:
                diagram.write(title, complex(0, y))
                y += 8
            y += add_track(track, builder, y, diagram) + 18
    total = sum(len(each.rules) for each in grammars.values())
    if (part or around) and len(rules) < total:
        diagram.captions.append(f"{len(rules):,} of {total:,} rules")
    if any(interleavings(rule.right) for rule in rules):
        diagram.captions.append("between two bars all tracks are taken, interleaved in any order")
    return diagram


def _tracks(grammar: Grammar, part: int | None, around: str | None) -> list[list[Rule]]:
    if grammar.weighting != "plain":
        grammar = weigh(grammar, grammar.weighting)
    if part is None and around is None:
        return by_left_side(grammar)
    order = list(reachable(grammar, around))
    rules = (rule for name in order[: part or 8] for rule in grammar.by_head.get(name, ()))
    return by_left_side(Grammar(tuple(rules), order[0]))
