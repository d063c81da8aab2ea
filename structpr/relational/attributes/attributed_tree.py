"""Parse trees whose nonterminals have the attributes that their rules computed."""

from __future__ import annotations

from typing import Any

from structpr.grammar.rules import Rule
from structpr.grammar.trees import Tree
from structpr.relational.attributes.attributed_string import numbers_text


class AttributedTree(Tree):
    """A `Tree` with `attributes`, which `pretty` shows."""

    __slots__ = ("attributes",)

    def __init__(self, rule: Rule, attributes: dict[str, float]) -> None:
        super().__init__(rule.head, [], rule)
        self.attributes = attributes

    def pretty(self) -> str:
        notes = (node.attributes if isinstance(node, Tree) else {} for _, node in self.walk())
        rounded = ({name: float(f"{x:.6g}") for name, x in each.items()} for each in notes)
        lines = zip(super().pretty().split("\n"), map(numbers_text, rounded), strict=True)
        return "\n".join(f"{line} {note}" if note else line for line, note in lines)

    def __reduce__(self) -> tuple[Any, ...]:
        nodes = self.walk()
        flat = [
            (d, (n.rule, n.attributes) if isinstance(n, AttributedTree) else n) for d, n in nodes
        ]
        return _rebuild, (flat,)


def _rebuild(flat: list[tuple[int, Any]]) -> AttributedTree:
    path = [AttributedTree(*flat[0][1])]
    for depth, node in flat[1:]:
        del path[depth:]
        path += [] if isinstance(node, str) else [AttributedTree(*node)]
        path[depth - 1].children.append(node if isinstance(node, str) else path[-1])
    return path[0]
