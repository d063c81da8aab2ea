"""Whether two classes, or two files, have the same strings."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice, zip_longest
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

from structpr.automata.mealy import MealyMachine
from structpr.automata.mealy_equivalence import output_difference
from structpr.bodies.mealy_block import MealyBlock
from structpr.bodies.rules import Rules
from structpr.bodies.searched_body import SearchedBody, Symbols
from structpr.bodies.turing_block import TuringBlock
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import String
from structpr.core.errors import InputError, LimitError, StructprError
from structpr.core.limits import Budget
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet, quote
from structpr.engines.compiled import Compiled
from structpr.grammar.expressions import Terminal
from structpr.grammar.generation import generate
from structpr.grammar.rewriting import Rewriting
from structpr.grammar.weights import weigh
from structpr.model.language import Language

if TYPE_CHECKING:
    from structpr.model.model import Model

DEFAULT_LENGTH = 12
_EARLY_STRINGS = 1000
# Prices in steps of the limit `search`: of comparing a string, and of parsing one, by its symbols.
_COMPARE = 1
_COMPARE_A_SYMBOL = 1 / 100
_PARSE = 50
_PARSE_A_SYMBOL = 1


class _Outcome(NamedTuple):
    string: String | None = None  # a shortest one that just one side accepts
    accepted_by: int | None = None  # 0 for the first side, 1 for the second
    name: str | None = None  # of the class in which they differ
    up_to: int | None = None


class Comparison(_Outcome):
    """`equal` is exact if `up_to` is None, and otherwise holds for strings up to that length."""

    # The outputs of two Mealy machines that both accept the string, but differ on it.
    outputs: tuple[str, str] | None = None
    # The symbols that were tried, if they had to be guessed for a Turing machine.
    over: SymbolSet | None = None

    @property
    def equal(self) -> bool:
        return self.accepted_by is None


def compare(
    first: Model | Language, second: Model | Language, length: int = DEFAULT_LENGTH
) -> Comparison:
    """Exact for regular classes; for others, over all strings up to a length. Weights are ignored.

    Files of one class each are compared whatever its name, and others class by class.

    >>> import structpr
    >>> compare(structpr.loads("class a = /(ab)*a/"), structpr.loads("class b = /a(ba)+/"))
    Comparison(string='a', accepted_by=0, name='a', up_to=None)
    """
    sides = [
        {x.name: x} if isinstance(x, Language) else {n: x[n] for n in x} for x in (first, second)
    ]
    if len(sides[0]) == len(sides[1]) == 1:
        pairs = list(zip(sides[0].values(), sides[1].values(), strict=True))
    elif lone := sorted(sides[0].keys() ^ sides[1].keys()):
        side = "first" if lone[0] in sides[0] else "second"
        raise InputError(
            f"only the {side} file has a class {quote(lone[0])}; choose one with --class"
        )
    else:
        pairs = [(language, sides[1][name]) for name, language in sides[0].items()]
    outcomes = [_compare(*pair, length) for pair in pairs]
    if different := [each for each in outcomes if not each.equal]:
        return min(different, key=lambda each: len(first.alphabet.split(each.string or "")))
    return min(outcomes, key=lambda each: math.inf if each.up_to is None else each.up_to)


def mark(
    reference: Model,
    submissions: Iterable[str | PathLike[str]],
    length: int = DEFAULT_LENGTH,
    *,
    name: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[Comparison | StructprError]:
    """`compare` with each file in turn. A file that cannot be compared gives its error instead."""
    from structpr.model.model import load

    def side(model: Model) -> Model | Language:
        return model if name is None or len(model) == 1 else model[name]

    wanted = side(reference)
    for path in submissions:
        try:
            yield compare(wanted, side(load(path, encoding)), length)
        except StructprError as error:
            yield error
        except OSError as error:
            yield InputError(f"{path}: {error.strerror}")


def _over_words(language: Language) -> Language:
    """The class with each character as a word, which is how NLTK would hold it."""
    if language.alphabet.words or isinstance(language.body, SearchedBody):
        return language
    alphabet = replace(language.alphabet, words=True)
    language.compiled.require_grammar()
    grammar = language.compiled.skeleton
    definition = ClassDefinition(language.name, Rules(replace(grammar, alphabet=alphabet)))
    return Language(Compiled(definition, Specification((definition,), alphabet)))


def _acceptor(language: Language, budget: Budget) -> Callable[[list[str]], bool]:
    """The test of membership, paid for from a budget."""
    if not isinstance(language.body, SearchedBody) and not language.grammar.is_context_free:
        system = Rewriting(weigh(language.grammar, "plain"))
        return lambda symbols: system.derive(system.encode(symbols), budget) is not None

    def parses(symbols: list[str]) -> bool:
        budget.spend(_PARSE + len(symbols) * _PARSE_A_SYMBOL)
        return symbols in language

    return parses


def _early_difference(first: Language, second: Language) -> String | None:
    """For automata too large to build: the first string that just one has, if it comes early."""
    streams = (map(first.alphabet.split, each.generate()) for each in (first, second))
    for pair in islice(zip_longest(*streams), _EARLY_STRINGS):
        if pair[0] != pair[1]:
            present = (symbols for symbols in pair if symbols is not None)
            return first.alphabet.join(min(present, key=lambda symbols: (len(symbols), symbols)))
    return None


def _compare(first: Language, second: Language, length: int) -> Comparison:
    if len({x.alphabet.ignore_case and x.alphabet for x in (first, second)}) > 1:
        raise InputError("the two files read their input differently: one ignores letter case")
    if isinstance(first.body, MealyBlock) and isinstance(second.body, MealyBlock):
        return _by_outputs(first.body.machine, second.body.machine, first.name)
    if first.alphabet.words != second.alphabet.words:
        first, second = _over_words(first), _over_words(second)
    forkings = [each.compiled.forking for each in (first, second)]
    if forkings[0] and forkings[1] and forkings[0].shape == forkings[1].shape:
        return Comparison()
    if all(each.compiled.forking or each.compiled.is_finite_state for each in (first, second)):
        try:
            string = first.automaton().counterexample(second.automaton())
        except LimitError:
            if (string := _early_difference(first, second)) is None:
                raise
        return (
            Comparison()
            if string is None
            else Comparison(string, int(string not in first), first.name)
        )
    if _essence(first) == _essence(second):
        return Comparison(up_to=length)  # without a search, which in type 0 may never end
    tried = _tried_symbols(first, second)
    outcome = _by_members(first, second, tried.used, length)
    if tried.is_guess:
        outcome.over = tried.used
    return outcome


def _by_outputs(first: MealyMachine, second: MealyMachine, name: str) -> Comparison:
    if first.alphabet.words != second.alphabet.words:  # Only one would put blanks between outputs.
        first, second = (
            replace(x, alphabet=replace(x.alphabet, words=True)) for x in (first, second)
        )
    symbols, side, up_to = output_difference(first, second)
    if symbols is None:
        return Comparison(up_to=up_to)
    outcome = Comparison(first.alphabet.join(symbols), side, name)
    one = first.translate(symbols)
    other = second.translate(symbols)
    if one is not None and other is not None:
        outcome.outputs = one, other
    return outcome


def _essence(language: Language) -> object:
    """What two classes share that are written alike."""
    if isinstance(language.body, SearchedBody):
        return language.body
    return language.grammar.start, set(language.grammar.rules)


def _symbols(language: Language) -> Symbols:
    if isinstance(language.body, SearchedBody):
        return language.body.symbols
    sets = list(dict.fromkeys(language.grammar.terminal_sets()))
    return Symbols(SymbolSet.union(sets), sets)


def _tried_symbols(first: Language, second: Language) -> Symbols:
    """One of each group that neither class tells apart. A declared alphabet displaces a guess."""
    sides = _symbols(first), _symbols(second)
    used = sides[0].used | sides[1].used
    is_guess = any(side.is_guess for side in sides)
    for language, side in zip((first, second), sides, strict=True):
        declared = language.alphabet.symbols
        if isinstance(language.body, TuringBlock):
            declared = language.body.machine.declared_inputs and side.used
        if is_guess and declared:
            used = declared
            is_guess = False
    groups = [used, *(group for side in sides for group in (side.used, *side.groups))]
    examples = (atom.example() for atom in Partition(groups).atoms if atom & used)
    return Symbols(SymbolSet.listing(examples), groups, is_guess)


def _members(
    language: Language, symbols: SymbolSet, length: int, budget: Budget
) -> Iterator[list[str]]:
    if isinstance(language.body, SearchedBody):
        return language.body.members(language.compiled, symbols, length, budget)
    grammar = language.grammar
    kept = {each: each & symbols for each in set(grammar.terminal_sets())}
    if any(whole != part for whole, part in kept.items()):
        grammar = grammar.map_symbols(
            lambda x: Terminal(kept[x.symbols]) if isinstance(x, Terminal) else x
        )
    return map(language.alphabet.split, generate(grammar, length, budget))


def _merged(
    first: Language, second: Language, tried: SymbolSet, length: int, budget: Budget
) -> Iterator[Comparison]:
    """The verdict so far after each string of either class. A difference is the last."""
    languages = first, second
    accepts = [_acceptor(language, budget) for language in languages]

    def tagged(side: int) -> Iterator[tuple[int, list[str], int]]:
        for symbols in _members(languages[side], tried, length, budget):
            budget.spend(_COMPARE + len(symbols) * _COMPARE_A_SYMBOL)
            yield len(symbols), symbols, side

    merged = groupby(heapq.merge(tagged(0), tagged(1)), key=lambda each: each[:2])
    for (size, symbols), group in merged:
        if size:
            yield Comparison(up_to=size - 1)
        sides = [side for _, _, side in group]
        # A type 0 grammar may give its strings out of order, so the other side is asked.
        if len(sides) == 1 and not accepts[1 - sides[0]](symbols):
            yield Comparison(first.alphabet.join(symbols), sides[0], first.name)
            return
    yield Comparison(up_to=length)


def _by_members(first: Language, second: Language, tried: SymbolSet, length: int) -> Comparison:
    ruled = [each for each in (first, second) if not isinstance(each.body, SearchedBody)]
    is_ordered = all(each.chomsky_type > 0 for each in ruled)
    known = None
    try:
        for outcome in _merged(first, second, tried, length, _budget()):
            known = outcome
    except LimitError:
        if len(ruled) < 2:
            return _length_by_length(first, second, tried, length, is_ordered)
        if known is None or not is_ordered:
            raise
    assert known is not None
    return known


def _length_by_length(
    first: Language, second: Language, tried: SymbolSet, length: int, is_ordered: bool
) -> Comparison:
    """A search for the next member may pass a limit far beyond a string that it has rejected."""
    budget = _budget()
    outcome = Comparison()
    for longest in range(length + 1):
        try:
            *_, outcome = _merged(first, second, tried, longest, budget)
        except LimitError:
            # With budget left, it was one string that could not be decided.
            if not longest or not is_ordered or budget.left >= 0:
                raise
            break
        if not outcome.equal:
            break
    return outcome


def _budget() -> Budget:
    return Budget("search", "comparing the classes")
