"""Formulas, from their syntax trees. Conditions and numbers are told apart here."""

import math
from itertools import pairwise

from lark import Token

from structpr.core.alphabet import nfc
from structpr.core.diagnostics import suggest
from structpr.core.limits import check_limit
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader
from structpr.grammar.formulas import (
    AGGREGATES,
    FUNCTIONS,
    Call,
    Formula,
    Variable,
    all_of,
    is_condition,
    variables,
)

_OF_TWO = ("min", "max", "hypot", "atan2")


def read_formula(reader: Reader, item: Node | Token, condition: bool, depth: int = 0) -> Formula:
    """A condition, or else a formula whose value is a number."""
    n_faults = len(reader.faults)
    formula = _read(reader, item, depth + 1)
    if is_condition(formula) != condition and len(reader.faults) == n_faults:
        if condition:
            mend = "compare it, as in {height > 1}; a repeat is {m}, {m,n} or {m,}"
            reader.fault("formula", "a condition is needed here, not a number", item, mend)
        else:
            reader.fault("formula", "a number is needed here, not a condition", item)
    return formula


def _read(reader: Reader, item: Node | Token, depth: int) -> Formula:
    span = reader.span(item)
    if isinstance(item, Token):
        if item.type == "ATTRIBUTE":
            label, _, name = nfc(item).rpartition(".")
            return Variable(name, label, span)
        if math.isinf(float(item)):
            reader.fault("number", f"`{item:.30}` is too large", item)
        return float(item)
    first, *rest = item.children
    if item.data in ("sum", "product"):  # Each sign nests the terms before it one level deeper.
        depth += len(rest) // 2
    check_limit("nesting", depth, f"{span}: this formula")
    if item.data == "bracket":
        return _read(reader, first, depth + 1)
    if item.data == "call":
        return _call(reader, item, depth)
    logical = item.data in ("either", "both", "negation")
    if item.data in ("negation", "signed"):
        inner = read_formula(reader, rest[0], logical, depth)
        return inner if first == "+" else Call("not" if logical else "negative", (inner,), span)
    signs = list(map(str, rest[::2]))
    operands = [read_formula(reader, each, logical, depth) for each in item.children[::2]]
    if logical:
        return Call(signs[0], tuple(operands), span)
    if item.data == "comparison":
        pairs = zip(signs, pairwise(operands), strict=True)
        return all_of([Call(sign, pair, span) for sign, pair in pairs])
    total = operands[0]
    for sign, operand in zip(signs, operands[1:], strict=True):
        total = Call(sign, (total, operand), span)
    return total


def _call(reader: Reader, node: Node, depth: int) -> Formula:
    name = str(node.children[0])
    span = reader.span(node)
    arguments = tuple(read_formula(reader, each, False, depth) for each in node.children[1:])
    known = list(dict.fromkeys([*FUNCTIONS, *AGGREGATES]))
    first = arguments[0]
    if name not in known:
        mend = suggest(name, known) or f"the functions are {', '.join(known)}"
        reader.fault("formula", f"there is no function `{name}`", node.children[0], mend)
    elif name == "count":
        if arguments[1:] or not isinstance(first, Variable) or first.label:
            reader.fault("formula", "`count` takes a label", node, 'as in x:"a"+ { n = count(x) }')
        else:
            return Call(name, (Variable("", first.name, first.span),), span)
    elif name in AGGREGATES and len(arguments) == 1:
        labels = {each.label for each in variables(first)}
        if len(labels) == 1 and "" not in labels:
            return Call(name, arguments, span)
        message = f"`{name}` gathers the attributes of one label"
        reader.fault("formula", message, node, f'as in x:"a"+ {{ y = {name}(x.height) }}')
    elif len(arguments) == (2 if name in _OF_TWO else 1) or name in ("min", "max"):
        return Call(name, arguments, span)
    else:
        wanted = "two arguments" if name in _OF_TWO else "one argument"
        reader.fault("formula", f"`{name}` takes {wanted}", node)
    return 0.0
