"""Array grammars, against a generator that writes out every array of each shape."""

import math
import pickle
from functools import cache
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr import GrammarError, InputError, StructprWarning
from structpr.dsl.formatter import format_text
from tests.cli.conftest import cli  # noqa: F401

LETTERS = Path(__file__).parents[2] / "grammars" / "letters.spr"
SHAPES = [(h, w) for h in (1, 2, 3) for w in (1, 2, 3) if h * w <= 6]
COUNTS = {"+": (1, 3), "*": (0, 3), "?": (0, 1), "{2}": (2, 2), "{2,}": (2, 3)}
PRICES = {("a", "b"): 0.1, ("b", "a"): 0.7, ("a", "c"): 1, ("b", "c"): math.inf}
COSTS = """costs {
    substitute "a" -> "b": 0.1; substitute "b" -> "a": 0.7; substitute "b" -> "c": inf }"""
# A layout is a leaf, or a sign with its operands.
LAYOUTS = st.recursive(
    st.sampled_from(['"a"', '"b"', "[ab]", "S", "T"]),
    lambda inner: (
        st.tuples(st.sampled_from(" /|"), inner, inner)
        | st.tuples(st.sampled_from([*COUNTS, *(f"/{sign}" for sign in COUNTS)]), inner)
    ),
    max_leaves=4,
)


def text_of(layout):
    if isinstance(layout, str):
        return layout
    sign, *items = layout
    return f"({f' {sign} '.join(map(text_of, items))})" + (sign if len(items) == 1 else "")


def joined(firsts, seconds, downward):
    """An array is a tuple of rows, and () has no cells."""
    made = set()
    for a, b in product(firsts, seconds):
        if not a or not b:
            made.add(a or b)
        elif downward and len(a[0]) == len(b[0]):
            made.add(a + b)
        elif not downward and len(a) == len(b):
            made.add(tuple(map(str.__add__, a, b)))
    return {each for each in made if not each or (len(each), len(each[0])) in SHAPES}


def arrays_of(layout, known):
    if isinstance(layout, str):
        return known.get(layout, {(x,) for x in layout if x in "ab"})
    sign, *items = layout
    sets = [arrays_of(item, known) for item in items]
    if len(items) == 2:
        return sets[0] | sets[1] if sign == "|" else joined(*sets, sign == "/")
    least, most = COUNTS[sign.removeprefix("/")]
    powers = [{()}]
    for _ in range(most):
        powers.append(joined(powers[-1], sets[0], sign.startswith("/")))
    return set().union(*powers[least:])


@cache
def all_arrays(height, width):
    return list(product(map("".join, product("ab", repeat=width)), repeat=height))


def cost(ideal, observed):
    return sum(PRICES.get(pair, 0) for pair in zip("".join(ideal), "".join(observed), strict=True))


@settings(max_examples=50)
@given(LAYOUTS, LAYOUTS, st.randoms(use_true_random=True))
def test_random_grammars(first, second, random):
    rules = {"S": ("|", first, ("/", "T", "T")), "T": ("|", second, (" ", '"a"', "[ab]"))}
    text = "; ".join(f"{head} -> {text_of(right)}" for head, right in rules.items())
    text = f"objects arrays; {COSTS}; class m = array {{ {text} }}"
    known = {"S": set(), "T": set()}
    while (grown := {head: arrays_of(right, known) for head, right in rules.items()}) != known:
        known = grown
    if () in known["S"] | known["T"]:
        with pytest.raises(GrammarError, match="at least one cell"):
            structpr.loads(text)
        return
    model = structpr.loads(format_text(structpr.loads(text).dumps()))
    assert model.specification == structpr.loads(text).specification
    for shape in SHAPES:
        members = [each for each in all_arrays(*shape) if each in known["S"]]
        assert model.accepts(all_arrays(*shape))[:, 0].sum() == len(members)
        assert model.accepts(members).all()
        observed = ["".join(random.choices("aabbc", k=shape[1])) for _ in range(shape[0])]
        why = model.explain(observed)
        assert why.cost == pytest.approx(
            min((cost(x, observed) for x in members), default=math.inf)
        )
        if why.cost < math.inf:
            corrected = tuple(why.corrected.split("/"))
            assert cost(corrected, observed) == pytest.approx(why.cost)
            assert sum(edit.cost for edit in why.edits) == pytest.approx(why.cost)
            for _, block in why.matching.parse.blocks():
                top, left, height, width = block.area
                rows = tuple(row[left : left + width] for row in corrected[top : top + height])
                assert rows in known[block.name]
    small = [x for x in known["S"] if len(x) * len(x[0]) <= 3]
    small.sort(key=lambda rows: (len("".join(rows)), len(rows), rows))
    assert list(islice(model["m"].generate(), len(small))) == list(map("/".join, small))


@pytest.fixture(scope="module")
def letters():
    return structpr.load(LETTERS)


def test_noisy_letters_of_any_size(letters):
    ideal = {
        "L": "#../#../###",
        "T": "###/.#./.#.",
        "H": "#.#/###/#.#",
        "E": "###/#../###/#../###",
        "O": "###/#.#/###",
    }
    random = np.random.default_rng(0)
    for name, text in ideal.items():
        cells = np.array([list(row) for row in text.split("/")]).repeat(4, 0).repeat(5, 1)
        for at in random.choice(cells.size, 3, replace=False):
            cells.flat[at] = "#" if cells.flat[at] == "." else "."
        why = pickle.loads(pickle.dumps(letters)).explain(cells)
        assert (why.label, why.cost, why.tree.area) == (name, 3, (0, 0, *cells.shape))
    assert pickle.loads(pickle.dumps(why.tree)) == why.tree


def test_an_array_past_the_limit_is_unknown(letters):
    with structpr.limits(chart=20_000), pytest.warns(StructprWarning, match="20 by 20 cells"):
        assert letters.classify([["#" * 20] * 20, "#./##"]).statuses.tolist() == ["unknown", "ok"]


def test_a_finite_class_ends():
    model = structpr.loads('objects arrays; class m = array { S -> "/" "a"? / [ab]{1,2} }')
    arrays = list(model["m"].generate())
    assert (len(arrays), arrays[0]) == (6, "/\na\n")
    assert model.accepts(arrays).all()


@pytest.mark.parametrize(
    "content",
    [
        "#./##\n###/.#.\n",
        "#.\n##\n\n\n###\n.#.",
        "\ufeff#. \r\n##\r\n \r\n###\r\n.#.\r\n",
        "#.\n##\n\f\n###\n.#.\n",
        "id,array\n1,#./##\n2,###/.#./\n",
    ],
)
def test_files(cli, content):  # noqa: F811
    name = "in.csv" if "," in content else "in.txt"
    done = cli("classify", LETTERS, name, files={name: content})
    assert [row[1] for row in done.rows[1:]] == ["L", "T"]


def test_bad_arrays(letters):
    for value, said in [("#./#", "row 2 has 1 cells"), ("", "at least one"), ([[10]], "a cell is")]:
        with pytest.raises(InputError, match=said):
            letters.predict([value])
    with pytest.raises(TypeError, match="several arrays"):
        letters.predict(np.eye(3))


def test_the_picture_has_a_panel_for_each_level(letters, tmp_path):
    letters.explain("#.#/###/#..").draw(tmp_path / "a.svg")
    picture = (tmp_path / "a.svg").read_text("utf-8")
    assert (picture.count('id="cell-'), picture.count('id="block-')) == (3 * 9, 3 + 5)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('class m = array { S -> "a" }', "say `objects arrays`"),
        ('objects arrays; S -> "a"', "needs an array grammar"),
        ('objects arrays; class m = etalons "a/b"', "needs an array grammar"),
        ("objects arrays; class m = array { S -> ε }", "at least one cell"),
        ("objects arrays; class m = array { S -> T }", "`T` has no rule"),
        ('objects arrays; class m = array { S -> "a"/{3,2} }', "runs backwards"),
        ('objects arrays; symbols words; class m = array { S -> "a" }', "one character"),
        ('objects arrays; costs { extra: 1 }; class m = array { S -> "a" }', "keeps its shape"),
    ],
)
def test_faults(text, said):
    with pytest.raises(GrammarError, match=said):
        structpr.loads(text)
