"""The costs and limits of parts, against a recursion over all ways to cut a string."""

import gzip
import math
import operator
import pickle
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from tests import reference
from tests.engines import hits_reference as rule
from tests.engines.test_search import check
from tests.engines.tuning import tuned
from tests.reference import Prices, pair_distance
from tests.strategies import inputs

VALUES = st.sampled_from([0, 1, 1, 2, Fraction(1, 2), math.inf])
KEYS = st.sampled_from([("missing", "a"), ("extra", "b"), ("substitute", "a", "b")])
tables = st.builds(Prices, st.tuples(*[VALUES] * 3), st.dictionaries(KEYS, VALUES, max_size=2))


class Part(NamedTuple):
    """In the grammar of `reference`, a digit stands for the part of that number."""

    grammar: dict
    costs: Prices | None
    limit: float | None


@st.composite
def nested(draw):
    """Parts, each of which may use those before it. The last is the class."""
    parts = []
    for number in range(draw(st.integers(2, 3))):
        items = st.sampled_from(
            ["a", "b", "ab", *map(str, range(number)), *map(str, range(number))]
        )
        row = st.lists(items, max_size=2).map(tuple)
        first, left, right = draw(row), draw(row), draw(row)
        second = draw(st.sampled_from([left, (*left, "S"), ("S", *right), (*left, "S", *right)]))
        grammar = {"S": [((*first, str(number - 1)) if number else first, 1), (second, 1)]}
        limit = draw(st.sampled_from([None, 0, 1, 1, 1.5, 2]))
        parts.append(Part(grammar, draw(st.none() | tables), limit))
    return [*parts[:-1], parts[-1]._replace(limit=None)]


def text_of(parts):
    def spelt(item):
        return f"p{item}" if item.isdigit() else item if item.isupper() else f"[{item}]"

    blocks = []
    for number, (grammar, costs, limit) in enumerate(parts):
        lines = [f"S -> {' '.join(map(spelt, row)) or 'ε'}" for row, _ in grammar["S"]]
        if costs:
            lines.append(f"costs {costs}")
        if limit is not None:
            lines.append(f"max-distance {limit}")
        keyword = "class" if number == len(parts) - 1 else "part"
        blocks.append(f"{keyword} p{number} {{ {'; '.join(lines)} }}")
    return "\n".join(blocks)


def slow(parts, weighed=lambda table: table, cost_of=lambda weight: weight):
    """The distance of a string, as a function. `weighed` may count more than the costs."""

    @cache
    def table_of(path):
        table = Prices()
        for own in filter(None, (parts[number].costs for number in path)):
            table = Prices(own.defaults.values(), table.named | own.named)
        return weighed(table)

    @cache
    def distance(path, string):
        table = table_of(path)
        grammar, _, limit = parts[path[-1]]

        def leaf(item, text):
            if not item.isdigit():
                return min(pair_distance(ideal, text, table) for ideal in item)
            return min(
                pair_distance("", text[:cut], table) + distance((*path, int(item)), text[cut:])
                for cut in range(len(text) + 1)
            )

        free = reference.reweigh(grammar, 0)
        spans = reference.inside(free, string, leaf, min, operator.add, math.inf, 0)
        cuts = range(len(string) + 1)
        least = min(spans["S", 0, cut] + pair_distance("", string[cut:], table) for cut in cuts)
        return least if limit is None or cost_of(least) <= limit else math.inf

    return lambda string: distance((len(parts) - 1,), string)


@pytest.mark.parametrize("path", [{}, {"automata": False}, {"automata": False, "sparse_steps": 0}])
@settings(max_examples=40)
@given(nested(), inputs(longest=4, most=3))
def test_distances_and_repairs(path, parts, strings):
    model = tuned(text_of(parts), **path)
    expected = [float(distance) for distance in map(slow(parts), strings)]
    assert model.distances(strings)[:, 0].tolist() == expected
    assert structpr.loads(model.dumps()).specification == model.specification
    for explanation, distance in zip(model.explain_all(strings), expected, strict=True):
        if distance < math.inf:
            assert sum(edit.cost for edit in explanation.edits) == distance
            assert explanation.corrected in explanation.language
            observed = (edit.observed or "" for edit in explanation.alignment)
            assert "".join(observed) == explanation.string
        else:
            assert explanation.corrected is None


@settings(max_examples=50)
@given(
    nested(),
    st.text("aabbx", max_size=5),
    st.sampled_from([0, 1, 2]),
    st.sampled_from(["scan", "bits", "sweep"]),
    st.booleans(),
)
def test_search(parts, text, limit, path, circular):
    weigh = slow(parts, rule.with_gaps, lambda weight: rule.cost_and_gaps(weight)[0])
    found = {
        (a, b): rule.cost_and_gaps(weigh(part)) for a, b, part in rule.stretches(text, circular)
    }
    matches = {span: each for span, each in found.items() if each[0] <= limit}
    check(text_of(parts), matches, text, limit, path, 3, circular=circular)


SITE = """
alphabet dna
max-distance 2
part pam = iupac "NGG" { max-distance 0 }
part seed = iupac "GACGT" { max-distance 1; costs { missing: inf; extra: inf } }
class site { S -> "TTACC" seed pam }
"""


def test_only_the_outermost_limit_is_lifted():
    model = pickle.loads(pickle.dumps(structpr.loads(SITE)))
    strings = ["ttaccgacgtngg", "AAAGCGACCTAGG", "TTACCGACGTAGN", "TTACCGTCCTAGG"]
    assert model.classes == ["site"]
    assert model.distances(strings)[:, 0].tolist() == [0, 4, math.inf, math.inf]
    assert model.predict(strings, max_distance=9).tolist() == ["site", "site", None, None]
    assert model.predict(strings[2:3], match_n=True).tolist() == ["site"]


def test_a_site_is_found_on_both_strands_of_a_long_text():
    text = "A" * 3000 + "TTACGGACCTAGG" + "A" * 3000 + "CCTACGTCGGTAA" + "A" * 50 + "TTACCGACGTAGA"
    hits = structpr.loads(SITE).search(text)
    found = [(hit.start, hit.end, hit.strand, hit.cost) for hit in hits]
    assert found == [(3000, 3013, "+", 2), (6013, 6026, "-", 0)]


def test_a_part_that_contains_itself():
    model = structpr.loads(
        'part nest { S -> "(" nest ")" | "x"; max-distance 1 }; class c { S -> nest "!" }'
    )
    assert model.distances(["((x))?", "((y))!", "[(y))!"])[:, 0].tolist() == [1, 1, 3]
    strict = structpr.loads(f"costs {{ missing: inf; extra: inf }}\n{model.dumps()}")
    assert strict.distances(["((y))?", "[(y))!"])[:, 0].tolist() == [2, math.inf]


def test_words_and_etalons():
    model = structpr.loads(
        'symbols words; part city = etalons "new york" "rome" { costs { substitute: 0.25 } }\n'
        'class trip { S -> "to" city }'
    )
    explanation = model.explain("from new yrok")
    assert (explanation.cost, explanation.corrected) == (1.25, "to new york")


@pytest.mark.parametrize(
    "rules",
    [
        'class c { S -> p A; A -> "x" B; "x" B -> "xy" }',
        'attributes h; class c { S -> p "x"{h > 1} }',
    ],
)
def test_a_class_that_cannot_keep_a_limit_says_so(rules):
    model = structpr.loads(f"part p = /ab/ {{ max-distance 0 }}; {rules}")
    with pytest.raises(structpr.GrammarError, match='uses "p", which has costs or a limit'):
        model.distances(["ab"])


def test_a_limit_that_allows_too_many_sums_is_refused():
    costs = "costs { missing: 0.001; extra: 0.0017 }"
    model = structpr.loads(f"part p = /(ab)+/ {{ max-distance 50; {costs} }}; S -> p")
    with structpr.limits(expansion=5000), pytest.raises(structpr.LimitError, match="written out"):
        model.distances(["ab"])


def test_reads_with_a_tolerant_linker(shared):
    with gzip.open(shared / "data" / "reads" / "indrop_R1.fastq.gz", "rt") as file:
        reads = file.read().splitlines()[1::4]
    model = structpr.loads("""
        costs { missing: inf; extra: inf; substitute: inf }
        part linker = /GAGTGATTGCTTGTGACGCCTT/ { max-distance 2; costs { substitute: 1 } }
        class read { Read -> .{8,12} linker .{14} "TTT" .* }
    """)
    assert (model.predict(reads) == "read").sum() == 5728


def test_a_lazy_search_is_refused():
    model = structpr.loads('part p = /a+?/ { max-distance 0 }; S -> p "b"')
    with pytest.raises(structpr.InputError, match="has a lazy repeat, and a part"):
        model.search("aab")
