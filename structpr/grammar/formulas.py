"""The formulas of guards and attribute rules. They work on single numbers and on columns alike."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from structpr.core.diagnostics import Span
from structpr.core.limits import check_limit


@dataclass(frozen=True, slots=True)
class Variable:
    """An attribute of the items that bear `label`. In `count(label)` it has no name."""

    name: str
    label: str = ""
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Call:
    """An operator or a function. Those of several arguments go from left to right."""

    name: str
    arguments: tuple[Formula, ...]
    span: Span | None = field(default=None, compare=False, repr=False)


Formula: TypeAlias = float | Variable | Call
Evaluator: TypeAlias = Callable[[Mapping[str, Any]], Any]
# The least and the greatest value of each attribute that is bounded.
Box: TypeAlias = dict[str, tuple[float, float]]

COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
LOGIC: dict[str, Callable[..., Any]] = {
    "or": operator.or_,
    "and": operator.and_,
    "not": np.logical_not,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "min": np.minimum,
    "max": np.maximum,
    "hypot": np.hypot,
    "atan2": np.arctan2,
}
# With one argument, these gather it over all parts of the right side that bear a label.
AGGREGATES = ("count", "sum", "mean", "min", "max", "first", "last")
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
    "negative": operator.neg,
}
_OPERATIONS = COMPARISONS | LOGIC | FUNCTIONS | _ARITHMETIC
_LEVELS = (("or",), ("and",), ("not",), tuple(COMPARISONS), ("+", "-"), ("*", "/"), ("negative",))
_BINDING = {name: level for level, names in enumerate(_LEVELS) for name in names}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_BOX_PRICE = 1000  # a box counts as this many symbols towards the limit `expansion`


def is_condition(formula: Formula) -> bool:
    return isinstance(formula, Call) and (formula.name in COMPARISONS or formula.name in LOGIC)


def is_aggregate(formula: Formula) -> bool:
    return isinstance(formula, Call) and formula.name in AGGREGATES and len(formula.arguments) == 1


def all_of(conditions: list[Formula]) -> Formula:
    return conditions[0] if len(conditions) == 1 else Call("and", tuple(conditions))


def inputs(formula: Formula) -> Iterator[Variable | Call]:
    """Its aggregates, and its variables outside them."""
    if isinstance(formula, Call) and not is_aggregate(formula):
        for argument in formula.arguments:
            yield from inputs(argument)
    elif not isinstance(formula, float):
        yield formula


def comparisons(condition: Formula) -> Iterator[Formula]:
    if isinstance(condition, Call) and condition.name in LOGIC:
        for argument in condition.arguments:
            yield from comparisons(argument)
    else:
        yield condition


def variables(formula: Formula | None) -> Iterator[Variable]:
    if isinstance(formula, Variable):
        yield formula
    elif isinstance(formula, Call):
        for argument in formula.arguments:
            yield from variables(argument)


def evaluator(formula: Formula, labels: bool = True) -> Evaluator:
    """A function that computes the formula from the values of its `inputs`.

    Those are looked up by their texts, or by their bare names if `labels` is false.

    Call it under `np.errstate(all="ignore")`: dividing by 0 gives an infinity or NaN.
    """
    if isinstance(formula, float):
        return lambda _: formula
    if isinstance(formula, Variable) or is_aggregate(formula):
        bare = isinstance(formula, Variable) and not labels
        return operator.itemgetter(formula.name if bare else formula_text(formula))
    operation = _OPERATIONS[formula.name]
    first, *rest = parts = [evaluator(each, labels) for each in formula.arguments]
    if not rest:
        return lambda values: operation(first(values))
    if len(rest) == 1:
        return lambda values: operation(first(values), rest[0](values))
    return lambda values: reduce(operation, (part(values) for part in parts))


def formula_text(formula: Formula, binding: int = 0) -> str:
    """Text that reads back as the same formula, bracketed if it binds less than `binding`."""
    if isinstance(formula, float):
        return repr(formula).removesuffix(".0")
    if isinstance(formula, Variable):
        return ".".join(filter(None, (formula.label, formula.name)))
    name = formula.name
    first, *rest = formula.arguments
    if name not in _BINDING:
        return f"{name}({', '.join(map(formula_text, formula.arguments))})"
    own = _BINDING[name]
    text = f" {name} ".join([formula_text(first, own), *(formula_text(x, own + 1) for x in rest)])
    text = {"not": "not ", "negative": "-"}.get(name, "") + text
    return f"({text})" if own < binding else text


def boxes(condition: Formula, negated: bool = False) -> list[Box] | None:
    """The values that meet a condition, as a union of boxes.

    None unless it only compares single attributes with numbers.
    """
    if not isinstance(condition, Call):
        return None
    if condition.name == "not":
        return boxes(condition.arguments[0], not negated)
    if condition.name in COMPARISONS:
        return _compared(_OPPOSITE[condition.name] if negated else condition.name, condition)
    either = (condition.name == "or") != negated
    union: list[Box] = [] if either else [{}]
    for argument in condition.arguments:
        if (part := boxes(argument, negated)) is None:
            return None
        check_limit("expansion", _BOX_PRICE * len(union) * len(part), "the cases of a guard")
        union = union + part if either else [m for a in union for b in part if (m := _meet(a, b))]
    return union


def _meet(first: Box, second: Box) -> Box:
    """Their intersection; empty if there is none."""
    met = first | second
    for name in first.keys() & second.keys():
        met[name] = max(first[name][0], second[name][0]), min(first[name][1], second[name][1])
    return met if all(low <= high for low, high in met.values()) else {}


def _compared(relation: str, comparison: Call) -> list[Box] | None:
    left, right = comparison.arguments
    if not isinstance(left, Variable):
        left, right, relation = right, left, _MIRRORED.get(relation, relation)
    if not isinstance(left, Variable) or any(variables(right)):
        return None
    with np.errstate(all="ignore"):
        if not math.isfinite(value := float(evaluator(right)({}))):
            return None
    below, above = math.nextafter(value, -math.inf), math.nextafter(value, math.inf)
    ranges = {
        "<": [(-math.inf, below)],
        "<=": [(-math.inf, value)],
        ">": [(above, math.inf)],
        ">=": [(value, math.inf)],
        "==": [(value, value)],
        "!=": [(-math.inf, below), (above, math.inf)],
    }
    return [{left.name: each} for each in ranges[relation]]
