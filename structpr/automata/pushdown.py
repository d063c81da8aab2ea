"""Pushdown automata."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from structpr.automata.views import label_text
from structpr.core.alphabet import Alphabet
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import Nonterminal, Terminal, leaves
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
    """It accepts a string if it can read all of it and be in a final state."""

    moves: tuple[Move, ...]
    start: str
    finals: frozenset[str]
    bottom: str  # the one symbol on the stack at first
    alphabet: Alphabet = field(default_factory=Alphabet)

    @staticmethod
    def from_grammar(grammar: Grammar) -> PushdownAutomaton:
        """The top-down automaton of three states, which runs a leftmost derivation on its stack."""
        if not grammar.is_context_free:
            raise InputError("only a context-free grammar has a pushdown automaton")
        plain = PlainGrammar.of(grammar, "plain").to_grammar("plain")
        taken = set(plain.nonterminals)
        bottom = claim_name("Z", taken)
        stacked: dict[SymbolSet, str] = {}
        moves = [Move("start", None, (bottom,), "parse", (plain.start, bottom))]
        for rule in plain.rules:
            push = []
            for leaf in leaves(rule.right):
                if isinstance(leaf, Terminal) and leaf.symbols not in stacked:
                    stacked[leaf.symbols] = claim_name(
                        _stack_name(leaf.symbols, plain.alphabet), taken
                    )
                push += [leaf.name] if isinstance(leaf, Nonterminal) else []
                push += [stacked[leaf.symbols]] if isinstance(leaf, Terminal) else []
            moves.append(Move("parse", None, (rule.head,), "parse", tuple(push)))
        moves += (Move("parse", symbols, (name,), "parse", ()) for symbols, name in stacked.items())
        moves.append(Move("parse", None, (bottom,), "accept", ()))
        return PushdownAutomaton(
            tuple(moves), "start", frozenset({"accept"}), bottom, plain.alphabet
        )

    @property
    def states(self) -> list[str]:
        ends = (state for move in self.moves for state in (move.source, move.target))
        return list(dict.fromkeys([self.start, *ends, *sorted(self.finals)]))

    def to_networkx(self) -> nx.MultiDiGraph:
        """Nodes have `start` and `final`; edges have `symbols`, `pop`, `push` and `label`."""
        import networkx as nx

        graph = nx.MultiDiGraph(alphabet=self.alphabet, bottom=self.bottom)
        for state in self.states:
            graph.add_node(state, start=state == self.start, final=state in self.finals)
        for source, read, pop, target, push in self.moves:
            label = (
                f"{label_text(read, self.alphabet)}, "
                f"{' '.join(pop) or 'ε'} → {' '.join(push) or 'ε'}"
            )
            graph.add_edge(source, target, symbols=read, pop=pop, push=push, label=label)
        return graph


def _stack_name(symbols: SymbolSet, alphabet: Alphabet) -> str:
    text = label_text(symbols, alphabet)
    return text if symbols.size == 1 and " " not in text else symbols.notation(alphabet.universe)
