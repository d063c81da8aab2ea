"""The statement `attribute-costs`, which attributed strings and graphs share."""

from collections.abc import Iterator, Mapping, Sequence

from structpr.core.costs import Number
from structpr.core.diagnostics import suggest
from structpr.dsl.settings import Statements
from structpr.dsl.tokens import subtrees, tokens
from structpr.grammar.notation import number_text


def read_attribute_costs(
    statements: Statements, declared: Sequence[str] | None = None
) -> dict[str, Number] | None:
    """What a difference of 1 costs in each attribute, which must be `declared` if any are given."""
    reader = statements.reader
    blocks = statements.all("attribute-costs")
    costs = {}
    for price in (each for block in blocks for each in subtrees(block)):
        token, number = tokens(price)
        name = reader.text(token)
        costs[name] = reader.number(number, "a cost")
        if declared is not None and name not in declared:
            mend = suggest(name, declared) or f"write `attributes {name}`"
            reader.fault("attribute", f"the attribute `{name}` is not declared", token, mend)
    return costs if blocks else None


def attribute_cost_lines(costs: Mapping[str, Number] | None) -> Iterator[str]:
    if costs is not None:
        prices = (f"{name}: {number_text(cost)}" for name, cost in costs.items())
        yield f"attribute-costs {{ {'; '.join(prices)} }}"
