"""Pushdown automata."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import count
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from structpr.automata.stack_runs import stack_run
from structpr.automata.stack_summaries import accepting_moves, pushdown_grammar
from structpr.automata.steps import Table
from structpr.automata.views import label_text
from structpr.core.alphabet import Alphabet, String
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.rules import Grammar, claim_name

if TYPE_CHECKING:
    import networkx as nx


class Move(NamedTuple):
    """Stack symbols are listed from the top down."""

    source: str
    read: SymbolSet | None  # None: nothing
    pop: tuple[str, ...]
    target: str
    push: tuple[str, ...]


@dataclass(frozen=True)
class PushdownAutomaton:
    """It accepts a string if it can read all of it and be in a final state.

    >>> import structpr
    >>> machine = structpr.loads('S -> "a" S "b" | ε')["main"].pushdown()
    >>> machine.accepts("aabb"), machine.accepts("aab"), len(machine.run("ab"))
    (True, False, 6)
    """

    moves: tuple[Move, ...]
    start: str
    finals: frozenset[str]
    bottom: str  # the one symbol on the stack at first
    alphabet: Alphabet = field(default_factory=Alphabet)
    by_empty_stack: bool = False  # accept with an empty stack instead, in any state
    inner: tuple[str, ...] = ()  # the states that only spell out a label of several characters

    @staticmethod
    def from_grammar(grammar: Grammar) -> PushdownAutomaton:
        """The top-down automaton of three states, which runs a leftmost derivation on its stack."""
        if not grammar.is_context_free:
            raise InputError("only a context-free grammar has a pushdown automaton")
        plain = PlainGrammar.of(grammar, "plain")
        taken = plain.taken_names()
        helpers = count(1)
        bottom = claim_name("Z", taken)
        bodies = (symbol for each in plain.productions for symbol in each.body)
        names = {
            symbol: claim_name(_stack_name(plain.labels[symbol], plain.alphabet), taken)
            if symbol < plain.n_leaves
            else plain.names[symbol] or claim_name(f"X{next(helpers)}", taken)
            for symbol in dict.fromkeys([plain.start, *bodies])
        }
        moves = [Move("start", None, (bottom,), "parse", (names[plain.start], bottom))]
        moves += (
            Move("parse", None, (names[head],), "parse", tuple([names[each] for each in body]))
            for head, body, _, _ in plain.productions
        )
        moves += (
            Move("parse", plain.labels[leaf], (name,), "parse", ())
            for leaf, name in names.items()
            if leaf < plain.n_leaves
        )
        moves.append(Move("parse", None, (bottom,), "accept", ()))
        return PushdownAutomaton(
            tuple(moves), "start", frozenset({"accept"}), bottom, plain.alphabet
        )

    @property
    def states(self) -> list[str]:
        ends = (state for move in self.moves for state in (move.source, move.target))
        return list(dict.fromkeys([self.start, *ends, *sorted(self.finals)]))

    def run(self, string: String) -> list[Move] | None:
        """The moves that accept a string, or None if it is rejected."""
        return accepting_moves(self, string)

    def accepts(self, string: String) -> bool:
        return self.run(string) is not None

    def table(self, string: String) -> Table:
        """The state, the input left and the stack after each move, as far as the string gets."""
        return stack_run(self, string).table()

    def draw_run(self, string: String, path: str | PathLike[str], font: str | None = None) -> None:
        """Write a picture of the stack after each move, in the format of the file's extension."""
        from structpr.draw.render import write_picture
        from structpr.draw.stacks import stacks_diagram

        write_picture(stacks_diagram(stack_run(self, string), font), path)

    def to_grammar(self) -> Grammar:
        """A context-free grammar of its strings, with no useless rule."""
        return pushdown_grammar(self)

    def draw(self, path: str | PathLike[str], **options: Any) -> None:
        """Write a picture, in the format that the file's extension names."""
        from structpr.draw.automata import draw_automaton

        draw_automaton(self, path, **options)

    def _repr_svg_(self) -> str | None:
        from structpr.draw.automata import notebook_svg

        return notebook_svg(self)

    def to_networkx(self) -> nx.MultiDiGraph:
        """Nodes have `start` and `final`; edges have `symbols`, `pop`, `push` and `label`."""
        import networkx as nx

        graph = nx.MultiDiGraph(
            alphabet=self.alphabet, bottom=self.bottom, by_empty_stack=self.by_empty_stack
        )
        for state in self.states:
            graph.add_node(state, start=state == self.start, final=state in self.finals)
        stacked = (symbol for move in self.moves for symbol in move.pop + move.push)
        gap = " " if any(len(symbol) > 1 for symbol in stacked) else ""
        for source, read, pop, target, push in self.moves:
            action = f"{gap.join(pop) or 'ε'} → {gap.join(push) or 'ε'}"
            label = f"{label_text(read, self.alphabet)}, {action}"
            graph.add_edge(
                source, target, symbols=read, pop=pop, push=push, action=action, label=label
            )
        return graph


def _stack_name(symbols: SymbolSet, alphabet: Alphabet) -> str:
    text = label_text(symbols, alphabet)
    if symbols.size == 1:
        return str(symbols) if " " in text else text
    notation = symbols.notation(alphabet.universe)
    return notation if len(notation) <= 24 else f"[{text}]"
