"""Fields against brute force and against `re`, on the transducer and on the parser."""

import math
import re
from fractions import Fraction
from itertools import count, product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import structpr
from tests.engines import fields_reference as reference
from tests.engines.fields_reference import Part
from tests.engines.tuning import tuned
from tests.reference import Prices

pytestmark = pytest.mark.filterwarnings("ignore::structpr.StructprWarning")

# The last forgets the transducer so often that some strings go to the parser.
PATHS = [{}, {"transducers": False}, {"most_transducer_entries": 64}]
BOUND = 2

DEAR = st.sampled_from([1, 1, 1, 2, Fraction(3, 2), math.inf])
ANY = st.sampled_from([0, 1, 1, 1, 2, Fraction(1, 2), math.inf])
KEYS = st.sampled_from([("extra", "b"), ("substitute", "a", "b"), ("substitute", "b", "x")])
tables = st.builds(Prices, st.tuples(DEAR, DEAR, DEAR), st.dictionaries(KEYS, ANY, max_size=2))
sets = st.sampled_from([("set", "a"), ("set", "b"), ("set", "a"), ("set", "c"), ("set", "ab")])
COUNTS = st.sampled_from([(0, None), (1, None), (0, 1), (1, 2)])


def items(leaves, most=4):
    def grown(inner):
        pairs = st.tuples(inner, inner)
        repeats = st.builds(lambda x, y, z: ("repeat", x, *y, z), inner, COUNTS, st.booleans())
        return st.one_of(
            pairs.map(lambda pair: ("row", pair)),
            pairs.map(lambda pair: ("row", pair)),
            pairs.map(lambda pair: ("any", pair)),
            repeats,
            inner.map(lambda each: ("field", "", each)),
        )

    return st.recursive(leaves, grown, max_leaves=most)


def named(item, numbers):
    """With a name of its own for each field."""
    if item[0] == "field":
        return "field", f"f{next(numbers)}", named(item[2], numbers)
    if item[0] in ("row", "any"):
        return item[0], tuple(named(each, numbers) for each in item[1])
    return (item[0], named(item[1], numbers), *item[2:]) if item[0] == "repeat" else item


def repeats_within(item):
    inner = {"repeat": item[1:2], "field": item[2:], "row": item[-1], "any": item[-1]}
    below = max(map(repeats_within, inner.get(item[0], ())), default=0)
    return below + (item[0] == "repeat")


@st.composite
def classes(draw):
    numbers = count()
    parts = []
    for number in range(draw(st.integers(1, 3))):
        leaves = st.one_of(sets, *[st.just(("use", each)) for each in range(number)])
        item = ("row", (draw(items(leaves, 2)), ("field", "", draw(items(leaves, 2)))))
        again = draw(st.sampled_from([("again",), ("field", "", ("again",))]))
        shapes = [(draw(sets), again), (again, draw(sets)), (draw(sets), again, draw(sets))]
        if recursion := draw(st.sampled_from([None] * 6 + shapes)):
            item = "any", tuple(draw(st.permutations([item, ("row", recursion)])))
        assume(repeats_within(item) < 2)
        limit = draw(st.sampled_from([None, 0, 1, 1, 1.5]))
        parts.append(Part(named(item, numbers), draw(st.none() | tables), limit))
    assume(sum(repeats_within(part.item) for part in parts) < 3)
    return [*parts[:-1], parts[-1]._replace(limit=BOUND)]


def occurrences(fields, row):
    found = {}
    for name in fields.names:
        cells = [fields[name + ending][row] for ending in ("", "_start", "_end", "_cost")]
        if cells[1] is not None:
            found[name] = list(zip(*cells, strict=True)) if fields.repeats(name) else [tuple(cells)]
    return found


@settings(max_examples=60)
@given(classes(), st.lists(st.text("aabbcx", max_size=4), min_size=5, max_size=5))
def test_spans_values_and_ambiguity(parts, strings):
    expected = [reference.fields(parts, string, BOUND) for string in strings]
    for path in [*({**each, "most_uncompiled_steps": 0} for each in PATHS), {}]:
        model = tuned(reference.grammar_text(parts), **path)
        fields = model.extract(strings)
        for row, (distance, found, cheapest) in enumerate(expected):
            assert (fields["status"][row] == "rejected") == (distance == math.inf)
            assert occurrences(fields, row) == found
            doubted = [x for x in fields.names if None in [y[0] for y in found.get(x, ())]]
            assert fields["ambiguous"][row] == doubted
            if cheapest:
                assert fields["score"][row] == distance
                assert model.explain(strings[row]).ambiguous == (len(cheapest) > 1)


def pattern_of(item):
    match item:
        case ("set", symbols):
            return f"[{symbols}]"
        case ("row", inner):
            return "".join(map(pattern_of, inner))
        case ("any", inner):
            return f"(?:{'|'.join(map(pattern_of, inner))})"
        case ("repeat", inner, least, most, lazy):
            return f"(?:{pattern_of(inner)}){{{least},{most or ''}}}{'?' if lazy else ''}"
    return f"(?P<{item[1]}>{pattern_of(item[2])})"


SHORT = ["".join(each) for size in range(5) for each in product("ab", repeat=size)]


@settings(max_examples=150)
@given(st.lists(items(sets | st.just(("row", ()))), min_size=1, max_size=3))
def test_without_edits_fields_are_the_groups_of_re(row):
    pattern = pattern_of(named(("row", [("field", "", each) for each in row]), count()))
    for path in PATHS[:2]:
        fields = tuned(f"class c = /{pattern}/", **path).extract(SHORT)
        for at, string in enumerate(SHORT):
            match = re.fullmatch(pattern, string)
            groups = match.groupdict().items() if match else ()
            expected = {x: (y, *match.span(x), 0) for x, y in groups if y is not None}
            # Of a group in a repeat, `re` keeps the last occurrence.
            assert {x: y[-1] for x, y in occurrences(fields, at).items()} == expected


@settings(max_examples=40)
@given(classes(), st.text("abx", max_size=3), st.integers(1, 6))
def test_the_nearest_strings(parts, string, n):
    least = {}
    for path in reference.Matcher(parts, string, BOUND, every_text=True).whole():
        least[path.text] = min(path.cost, least.get(path.text, math.inf))
    language = structpr.loads(reference.grammar_text(parts))[f"p{len(parts) - 1}"]
    ranked = sorted(least.items(), key=lambda pair: (pair[1], len(pair[0]), pair[0]))
    assert [pair for pair in language.nearest(string, n) if pair[1] <= BOUND] == ranked[:n]
