"""Parse trees and derivations in the user's own rules. Nothing here recurses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from types import MappingProxyType

from structpr.core.alphabet import Alphabet
from structpr.core.symbols import quote
from structpr.grammar.expressions import Nonterminal
from structpr.grammar.rules import Rule

Form = tuple[str | Nonterminal, ...]
# A tree as pickle gets it: the depth of each node, with its symbol or with its name and rule.
_Flat = list[tuple[int, str | tuple[str, Rule | None]]]


class Tree:
    """A nonterminal's `name`, the `rule` used, and `children`: trees, and symbols as `str`.

    `str(tree)` is its bracket text, as in `(S "a" (S) "b")`.
    """

    __slots__ = ("children", "name", "rule")
    attributes: Mapping[str, float] = MappingProxyType({})  # those that its rule computes

    def __init__(self, name: str, children: list[Tree | str], rule: Rule | None = None) -> None:
        self.name = name
        self.children = children
        self.rule = rule

    def walk(self) -> Iterator[tuple[int, Tree | str]]:
        """Each node with its depth, parents first and from left to right."""
        pending: list[tuple[int, Tree | str]] = [(0, self)]
        while pending:
            depth, node = pending.pop()
            yield depth, node
            if isinstance(node, Tree):
                pending += ((depth + 1, child) for child in reversed(node.children))

    def subtrees(self) -> Iterator[Tree]:
        return (node for _, node in self.walk() if isinstance(node, Tree))

    def leaves(self) -> list[str]:
        return [node for _, node in self.walk() if isinstance(node, str)]

    def pretty(self) -> str:
        """One line a node, indented by its depth."""
        lines = (f"{'  ' * min(depth, 40)}{_text(node)}" for depth, node in self.walk())
        return "\n".join(lines)

    def __str__(self) -> str:
        parts = []
        opened = 0
        for depth, node in self.walk():
            parts.append(")" * (opened - depth) + (" " if depth else ""))
            parts.append(f"({node.name}" if isinstance(node, Tree) else quote(node))
            opened = depth + 1 if isinstance(node, Tree) else depth
        return "".join(parts) + ")" * opened

    def __repr__(self) -> str:
        return f"<Tree {self!s:.200}>"

    def draw(self, path: str | PathLike[str], font: str | None = None) -> None:
        """Write a picture, in the format that the file's extension names."""
        from structpr.draw.diagram import FONT
        from structpr.draw.render import write_picture
        from structpr.draw.trees import tree_diagram

        write_picture(tree_diagram(self, font=font or FONT), path)

    def _repr_svg_(self) -> str | None:
        from structpr.draw.render import svg_or_none
        from structpr.draw.trees import tree_diagram

        return svg_or_none(lambda: tree_diagram(self))

    def _flat(self) -> _Flat:
        return [
            (d, node if isinstance(node, str) else (node.name, node.rule))
            for d, node in self.walk()
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuild, (self._flat(),)


def _text(node: Tree | str) -> str:
    if isinstance(node, str):
        return quote(node)
    return node.name if node.children else f"{node.name} ε"


def _rebuild(flat: _Flat) -> Tree:
    path = [Tree("", [])]
    for depth, node in flat:
        del path[depth + 1 :]
        child = node if isinstance(node, str) else Tree(node[0], [], node[1])
        path[depth].children.append(child)
        if isinstance(child, Tree):
            path.append(child)
    return path[0].children[0]  # type: ignore[return-value]


@dataclass(frozen=True)
class Derivation:
    """How a string comes from the start symbol. `str` gives a line for each sentential form."""

    alphabet: Alphabet
    score: float | None  # ln of its probability, or its grade; None without weights
    tree: Tree | None = None  # for types 2 and 3, whose derivation is the leftmost one
    steps: Sequence[tuple[Form, Rule | None]] = ()  # otherwise each form, and the rule that made it

    @property
    def rules(self) -> list[Rule]:
        """The rules in the order of their use."""
        used = [t.rule for t in self.tree.subtrees()] if self.tree else [r for _, r in self.steps]
        return [rule for rule in used if rule is not None]

    def forms(self) -> Iterator[Form]:
        """The sentential forms, from the start symbol to the string."""
        yield from (form for form, _ in self.steps)
        done: list[str] = []
        pending: list[Tree | str] = [self.tree] if self.tree else []
        while self.tree:
            yield (
                *done,
                *(n if isinstance(n, str) else Nonterminal(n.name) for n in reversed(pending)),
            )
            while pending and isinstance(pending[-1], str):
                done.append(str(pending.pop()))
            if not pending or isinstance(node := pending.pop(), str):
                return
            pending += reversed(node.children)

    def lines(self) -> Iterator[str]:
        for step, form in enumerate(self.forms()):
            parts = []
            for terminal, run in groupby(form, key=lambda symbol: isinstance(symbol, str)):
                texts = [symbol if isinstance(symbol, str) else symbol.name for symbol in run]
                joined = texts if self.alphabet.words else ["".join(texts)]
                parts += list(map(quote, joined)) if terminal else texts
            yield ("=> " if step else "") + (" ".join(parts) or "ε")

    def __str__(self) -> str:
        return "\n".join(self.lines())
