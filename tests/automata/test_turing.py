"""Turing machines and linear bounded automata, against a slow simulator."""

import math
import pickle
import warnings
from itertools import islice, pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr import GrammarError, InputError, LimitError, StructprWarning
from tests.engines.tuning import tuned
from tests.reference import strings

GRAMMARS = Path(__file__).parents[2] / "grammars"
CELLS = {"a": "a", "b": "b", "X": "X", "_": "_", "[ab]": "ab", ".": "abX_<>", "[^a]": "bX_<>"}
STRINGS = ["".join(each) for each in strings("ab", 3)]
ABC = """class abc = turing {
  start a; final yes
  a -> b: a -> X, R;    b -> b: [aY], R;  b -> c: b -> Y, R;  c -> c: [bZ], R
  c -> d: c -> Z, L;    d -> d: [abYZ], L;  d -> a: X, R
  a -> e: Y, R;         e -> e: [YZ], R;  e -> yes: _, S
}"""


@st.composite
def machines(draw):
    """Whether it is bounded, and its moves as (source, target, [(read, write, direction)])."""
    bounded = draw(st.booleans())
    n_tapes = 1 if bounded else draw(st.sampled_from([1, 1, 2]))
    action = st.tuples(
        st.sampled_from(list(CELLS)), st.sampled_from([None, *"abX_"]), st.sampled_from("LRRS")
    )
    actions = st.lists(action, min_size=n_tapes, max_size=n_tapes)
    move = st.tuples(st.sampled_from("pq"), st.sampled_from("pqqf"), actions)
    moves = draw(st.lists(move, min_size=2, max_size=8))
    if bounded:
        moves += [
            ("p", "q", [(">", None, "L")]),
            ("q", draw(st.sampled_from("pf")), [("<", None, "R")]),
        ]
    if draw(st.booleans()):
        kept = []
        for each in moves:
            if not any(clash(each, other) for other in kept):
                kept.append(each)
        moves = kept
    return bounded, moves


def clash(one, other):
    pairs = zip(one[2], other[2], strict=True)
    return one[0] == other[0] and all(
        {*CELLS.get(a[0], a[0])} & {*CELLS.get(b[0], b[0])} for a, b in pairs
    )


def text_of(bounded, moves):
    lines = ["start p", "final f", "input [ab]"]
    for source, target, actions in moves:
        parts = (
            f"{read} -> {write}, {go}" if write else f"{read}, {go}" for read, write, go in actions
        )
        lines.append(f"{source} -> {target}: {' | '.join(parts)}")
    return f"class m = {'linear-bounded' if bounded else 'turing'} {{ {'; '.join(lines)} }}"


def simulate(bounded, moves, string, most=300):
    """1, 0, or None if there are more than `most` configurations. A tape is a dictionary."""
    cells = dict(enumerate(string))
    if bounded:
        cells |= {-1: "<", len(string): ">"}
    others = [(frozenset(), 0)] * (len(moves[0][2]) - 1)
    seen = [("p", ((frozenset(cells.items()), 0), *others))]
    for state, tapes in seen:
        if state == "f":
            return 1
        if len(seen) > most:
            return None
        for source, target, actions in moves:
            after = []
            for (items, head), (read, write, go) in zip(tapes, actions, strict=True):
                tape = dict(items)
                under = tape.get(head, "_")
                barred = under in "<>" and (write or go == "LR"["<>".index(under)])
                if source == state and under in CELLS.get(read, read) and not barred:
                    tape[head] = write or under
                    written = frozenset(item for item in tape.items() if item[1] != "_")
                    after.append((written, head + "LSR".index(go) - 1))
            if len(after) == len(tapes) and (target, tuple(after)) not in seen:
                seen.append((target, tuple(after)))
    return 0


def verdicts(model, given):
    with warnings.catch_warnings(action="ignore"), structpr.limits(search=3000):
        return [{"ok": 1, "rejected": 0}.get(x) for x in model.classify(given).statuses]


@settings(max_examples=80)
@given(machines())
def test_the_table_the_search_and_jflap_agree_with_the_simulator(tmp_path_factory, machine):
    text = text_of(*machine)
    expected = {string: simulate(*machine, string, 60) for string in STRINGS}
    decided = [string for string in STRINGS if expected[string] is not None]
    model = structpr.loads(text)
    path = tmp_path_factory.getbasetemp() / "m.jff"
    with warnings.catch_warnings(action="ignore"):
        model.save(path)
    assert structpr.loads(model.dumps()).specification == model.specification
    for each in (
        model,
        tuned(text, most_table_entries=0),
        structpr.loads(structpr.load(path).dumps()),
    ):
        assert verdicts(each, decided) == [expected[string] for string in decided]
    if decided == STRINGS:
        members = [string for string in STRINGS if expected[string]]
        assert list(islice(model["m"].generate(), len(members))) == members
    for string in decided[:4]:
        run = model["m"].run(string)
        assert (run.status == "accepted") == expected[string] == (run.steps[-1].state == "f")


def test_each_step_of_a_run_follows_from_the_one_before():
    language = structpr.loads(ABC)["abc"]
    run = language.run("aabbcc")
    for (before, after), number in zip(pairwise(run.steps), run.moves, strict=True):
        source, ((read, write, shift),), target = language.body.machine.moves[number]
        (old,), (new,) = before.tapes, after.tapes
        assert (before.state, after.state) == (source, target)
        assert old.cells[old.head] in read
        assert new.first + new.head == old.first + old.head + shift
        assert new.cells[old.first + old.head - new.first] == (write or old.cells[old.head])
    assert str(run.steps[-1].tapes[0]) == "X X Y Y Z Z [□]"
    assert [row[0] for row in run.table(4).rows] == ["0", "1", "…", "22", "23"]
    assert run.steps[3].tapes[0].text(1) == "… Y [b] c …"


def test_long_runs_and_tapes_that_grow_both_ways():
    model = pickle.loads(pickle.dumps(structpr.loads(ABC)))
    long = "a" * 300 + "b" * 300 + "c" * 300
    assert model.predict([long, long + "c", long[1:]]).tolist() == ["abc", None, None]
    for there, back in "LR", "RL":
        # The first tape is copied to the second, far beyond the cells that it starts with.
        copy = structpr.loads(f"""class m = turing {{ start p; final f
            p -> o: a, R | _ -> a, {there};  o -> p: ., S | _ -> a, {there}
            p -> q: _, L | _, {back}
            q -> r: a, L | a, {back};  r -> q: ., S | a, {back};  q -> f: _, S | _, S }}""")
        assert copy.predict(["a" * n for n in (0, 31, 32, 33, 500)]).tolist() == ["m"] * 5


@pytest.mark.parametrize("entries", [0, 1000])
def test_a_run_past_its_budget_is_unknown_and_one_that_repeats_is_rejected(entries):
    text = "class m = turing { start p; final f; p -> p: [a□] -> a, R; p -> q: b, R; q -> p: ., L }"
    model = tuned(text, most_table_entries=entries)
    with structpr.limits(search=200), pytest.warns(StructprWarning, match="search=200"):
        assert model.classify(["a", "b", "c", "aa"]).statuses.tolist() == [
            *("unknown", "rejected", "rejected", "unknown")
        ]
    assert model["m"].run("b").verdict.endswith("repeats itself for ever")
    with structpr.limits(search=200):
        assert model["m"].run("a").status == "unknown"
        with pytest.raises(LimitError, match='on ""'):
            structpr.compare(model, structpr.loads("class a = /a/"))


def test_input_symbols():
    free = structpr.loads(ABC)
    assert free.predict(["YZ"]).tolist() == ["abc"]  # as in JFLAP
    assert list(islice(free["abc"].generate(), 6))[-1] == "a" * 6 + "b" * 6 + "c" * 6
    for text in "alphabet [abc]\n" + ABC, ABC.replace("start a", "start a; input [abc]"):
        assert structpr.loads(text).predict(["YZ", "abc"]).tolist() == [None, "abc"]
    anbncn = structpr.load(GRAMMARS / "anbncn.spr")
    assert structpr.compare(free, anbncn, 6) == (None, None, None, 6)
    sloppy = structpr.loads(ABC.replace("e -> yes: _", "e -> yes: [c□]"))
    found = structpr.compare(free, sloppy)
    assert (found.string, found.accepted_by, str(found.over)) == ("abcc", 1, "[abc]")


def test_a_difference_is_found_before_a_string_that_never_halts():
    text = """class m = turing { start p; final f
        p -> q: a, R; q -> r: a, R; r -> s: a, R; s -> s: ., R }"""
    with structpr.limits(search=500):
        found = structpr.compare(structpr.loads("class a = /a/"), structpr.loads(text))
        assert (found.string, found.accepted_by) == ("a", 0)
        # This one reads all of every string, so the limit ends the comparison.
        thorough = structpr.loads("class m = turing { start p; final f; p -> p: [ab], R }")
        bound = structpr.compare(structpr.loads("class a = /a{40}/"), thorough, 30).up_to
    assert 5 < bound < 30


def test_words_and_letter_case():
    moves = "start p; final f; p -> p: Open -> seen, R; p -> f: _, S"
    words = structpr.loads(f"symbols words; ignore-case; class m = turing {{ {moves} }}")
    assert words.predict(["open OPEN", "open shut"]).tolist() == ["m", None]
    dna = structpr.loads("alphabet dna; class m = turing { start p; final f; p -> f: T, R }")
    assert dna.predict(["u", "T", "A", "TX"]).tolist() == ["m", "m", None, None]
    assert list(islice(dna["m"].generate(), 3)) == ["T", "TA", "TC"]


def test_an_imported_machine_keeps_its_own_alphabet(tmp_path):
    (tmp_path / "abc.spr").write_text("alphabet [abc]\n" + ABC)
    (tmp_path / "top.spr").write_text('alphabet [abcYZ]; import "abc.spr"')
    model = structpr.load(tmp_path / "top.spr")
    for each in model, structpr.loads(model.dumps()):
        assert each.predict(["YZ", "abc"]).tolist() == [None, "abc"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("turing { p -> q: a, R }", "no start state"),
        ("turing { start p; p -> q: a, N }", "L, R or S"),
        ("turing { start p; p -> q: ab, R }", "not one symbol"),
        ("turing { start p; p -> q: ε, R }", "the blank is `_`"),
        ("turing { start p; p -> q: a -> [ab], R }", "writes one symbol"),
        ("turing { start p; p -> q: a, R; q -> p: a, R | b, L }", "but the first for 1"),
        ("turing { start p; p -> q: [^\\s\\S], R }", "holds no symbol"),
        ("turing { start p; p -> q: >, R }", "no end marks"),
        ("turing { start p; p -> q: a; b, R }", "goes L, R or S"),
        ("turing { start p; final q @ 0.5 }", "weights"),
        ("linear-bounded { start p; p -> q: >, R }", "pass an end mark"),
        ("linear-bounded { start p; p -> q: < -> a, R }", "pass an end mark"),
        ("linear-bounded { start p; p -> q: a -> >, R }", "another end mark"),
        ("linear-bounded { start p; p -> q: a, R | a, R }", "one tape"),
    ],
)
def test_faults(body, said):
    with pytest.raises(GrammarError, match=said):
        structpr.loads(f"class m = {body}")


def test_what_needs_a_grammar_is_refused_by_name(tmp_path):
    model = structpr.loads(ABC)
    assert math.isnan(model.explain("ab").cost)
    for work in (
        lambda: model.distances(["a"]),
        lambda: model.search("abc"),
        lambda: model.save(tmp_path / "m.cfg"),
        lambda: model.draw(tmp_path / "m.svg", form="dfa"),
        lambda: structpr.loads(f'{ABC}\nclass b {{ S -> abc "b" }}'),
    ):
        with pytest.raises((GrammarError, InputError), match="is a Turing machine"):
            work()
