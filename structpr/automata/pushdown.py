"""Pushdown automata."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from structpr.automata.machine_runs import MachineRun
from structpr.automata.move_machines import MoveMachine
from structpr.automata.stack_runs import KEY, stack_run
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
class PushdownAutomaton(MoveMachine):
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

    form = "pda"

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
    def noun(self) -> str:
        return "pushdown automaton"

    @property
    def spelling_states(self) -> tuple[str, ...]:
        return self.inner

    @property
    def caption(self) -> str:
        how = "an empty stack" if self.by_empty_stack else "a final state"
        return f"{KEY}; the stack starts as {self.bottom}; accepts by {how}"

    @property
    def choice(self) -> tuple[int, int] | None:
        def clash(first: int, second: int) -> bool:
            move = self.moves[first]
            other = self.moves[second]
            if any(a != b for a, b in zip(move.pop, other.pop, strict=False)):
                return False
            return move.read is None or other.read is None or bool(move.read & other.read)

        return self._first_pair(clash)

    @cached_property
    def _gap(self) -> str:
        """What stands between the symbols of a stack in a label."""
        stacked = (symbol for move in self.moves for symbol in move.pop + move.push)
        return " " if any(len(symbol) > 1 for symbol in stacked) else ""

    def _action(self, move: Move) -> str:
        return f"{self._gap.join(move.pop) or 'ε'} → {self._gap.join(move.push) or 'ε'}"

    def label(self, number: int) -> str:
        move = self.moves[number]
        return f"{label_text(move.read, self.alphabet)}, {self._action(move)}"

    def run(self, string: String) -> list[Move] | None:
        """The moves that accept a string, or None if it is rejected."""
        return accepting_moves(self, string)

    def accepts(self, string: String) -> bool:
        return self.run(string) is not None

    def trace(self, string: String) -> MachineRun:
        return stack_run(self, string)

    def table(self, string: String) -> Table:
        """The state, the input left and the stack after each move, as far as the string gets."""
        return self.trace(string).table()

    def draw_run(self, string: String, path: str | PathLike[str], font: str | None = None) -> None:
        """Write a picture of the stack after each move, in the format of the file's extension."""
        from structpr.draw.render import write_picture
        from structpr.draw.stacks import stacks_diagram

        write_picture(stacks_diagram(self.trace(string), font), path)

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
        graph = super().to_networkx()
        graph.graph.update(bottom=self.bottom, by_empty_stack=self.by_empty_stack)
        for number, move in enumerate(self.moves):
            edge = graph[move.source][move.target][number]
            edge.update(symbols=move.read, pop=move.pop, push=move.push, action=self._action(move))
        return graph


def _stack_name(symbols: SymbolSet, alphabet: Alphabet) -> str:
    text = label_text(symbols, alphabet)
    if symbols.size == 1:
        return str(symbols) if " " in text else text
    notation = symbols.notation(alphabet.universe)
    return notation if len(notation) <= 24 else f"[{text}]"
