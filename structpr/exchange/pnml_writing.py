"""A class as a workflow net in PNML, with the marks that ProM and pm4py know."""

from itertools import count

from structpr.automata.forks import Forking
from structpr.core.limits import Budget
from structpr.exchange.petri_nets import PetriNet, Tokens, Transition
from structpr.exchange.processes import activities
from structpr.formats.markup import xml_text
from structpr.grammar.process_trees import ProcessTree

_NAMESPACE = "http://www.pnml.org/version-2009/grammar/pnml"
_TYPE = "http://www.pnml.org/version-2009/grammar/ptnet"
_SILENT = '<toolspecific tool="ProM" version="6.4" activity="$invisible$"/>'
_SOURCE, _SINK = range(2)


class _NetBuilder:
    """Whatever is laid between two places has no arc into the first, and none out of the second."""

    def __init__(self) -> None:
        self.transitions: list[Transition] = []
        self.places = count(2)
        self.budget = Budget("expansion", "the Petri net", share=1 / 4)

    def add(self, name: str | None, takes: list[int], gives: list[int]) -> None:
        self.budget.spend(1)
        self.transitions.append(Transition(name, dict.fromkeys(takes, 1), dict.fromkeys(gives, 1)))

    def fork(self, source: int, target: int, n_branches: int) -> list[tuple[int, int]]:
        """The two ends of each branch."""
        ends = [(next(self.places), next(self.places)) for _ in range(n_branches)]
        self.add(None, [source], [first for first, _ in ends])
        self.add(None, [last for _, last in ends], [target])
        return ends

    def lay_tree(self, tree: ProcessTree, source: int, target: int) -> None:
        children = tree.children
        if not children:
            self.add(tree.activity or None, [source], [target])
            return
        if tree.operator == "sequence":
            between = [next(self.places) for _ in children[1:]]
            ends = list(zip([source, *between], [*between, target], strict=True))
        elif tree.operator == "xor":
            ends = [(source, target)] * len(children)
        elif tree.operator == "and":
            ends = self.fork(source, target, len(children))
        else:
            ((first, last),) = self.fork(source, target, 1)
            ends = [(first, last), (last, first)]
        for child, (first, last) in zip(children, ends, strict=True):
            self.lay_tree(child, first, last)

    def lay_automaton(self, forking: Forking, source: int, target: int) -> None:
        automaton = forking.automaton
        places = [next(self.places) for _ in automaton.output]
        self.add(None, [source], places[:1])
        for tail, label, head in zip(
            automaton.source, automaton.label, automaton.target, strict=True
        ):
            if fork := forking.forks.get(label):
                ends = self.fork(places[tail], places[head], len(fork.branches))
                for branch, (first, last) in zip(fork.branches, ends, strict=True):
                    self.lay_automaton(branch, first, last)
            else:
                for name in activities(automaton.labels[label], automaton.alphabet):
                    self.add(name, [places[tail]], [places[head]])
        for place, output in zip(places, automaton.output, strict=True):
            if output >= 0:
                self.add(None, [place], [target])


def workflow_net(process: ProcessTree | Forking) -> PetriNet:
    """A safe net with one place to start from and one to end in."""
    builder = _NetBuilder()
    if isinstance(process, ProcessTree):
        builder.lay_tree(process, _SOURCE, _SINK)
    else:
        builder.lay_automaton(process, _SOURCE, _SINK)
    names = ["source", "sink", *(f"p{number}" for number in range(2, next(builder.places)))]
    return PetriNet(names, builder.transitions, {_SOURCE: 1}, [{_SINK: 1}])


def write_pnml(net: PetriNet, name: str) -> str:
    """For a `workflow_net`, whose end is its only place without an arc out.

    The standard has no final markings. They are written as process mining tools expect them.
    """

    def label(tag: str, text: object) -> str:
        return f"<{tag}><text>{xml_text(str(text))}</text></{tag}>"

    def marking(tokens: Tokens) -> str:
        held = (f'<place idref="p{at}"><text>{n}</text></place>' for at, n in tokens.items())
        return f"<marking>{''.join(held)}</marking>"

    lines = []
    for number, place in enumerate(net.places):
        tokens = label("initialMarking", net.initial[number]) if number in net.initial else ""
        lines.append(f'<place id="p{number}">{label("name", place)}{tokens}</place>')
    arcs = []
    for number, (activity, takes, gives) in enumerate(net.transitions):
        inside = label("name", activity) if activity else label("name", "tau") + _SILENT
        lines.append(f'<transition id="t{number}">{inside}</transition>')
        arcs += [f'source="p{place}" target="t{number}"' for place in takes]
        arcs += [f'source="t{number}" target="p{place}"' for place in gives]
    lines += (f'<arc id="a{number}" {ends}/>' for number, ends in enumerate(arcs))
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<pnml xmlns="{_NAMESPACE}">\n'
        f'  <net id="net" type="{_TYPE}">\n    {label("name", name)}\n    <page id="page">\n'
        + "".join(f"      {line}\n" for line in lines)
        + f"    </page>\n    <finalmarkings>{''.join(map(marking, net.finals))}</finalmarkings>\n"
        + "  </net>\n</pnml>\n"
    )
