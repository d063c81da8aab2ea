"""Pushdown, Mealy and Moore machines as classes, against slow simulators."""

import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr import GrammarError, InputError
from structpr.dsl.formatter import format_text
from tests.cli.conftest import cli  # noqa: F401
from tests.reference import strings

STRINGS = ["".join(each) for each in strings("ab", 4)]
STATES = st.sampled_from("pqr")
STACKS = st.sampled_from(["", "", "A", "Z", "AZ", "AA"])


def copies(model, folder, *suffixes):
    """The model, and what comes back from its text and from other tools' files."""
    yield model
    yield structpr.loads(format_text(model.dumps()))
    for suffix in suffixes:
        with warnings.catch_warnings(action="ignore"):
            model.save(folder / f"m{suffix}")
            yield structpr.load(folder / f"m{suffix}")


def stack_accepts(moves, final, string):
    """By every configuration whose stack has at most 9 symbols."""
    seen = {("p", string, "Z")}
    pending = list(seen)
    for state, left, stack in pending:
        if not left and (state == final if final else not stack):
            return True
        for source, target, read, pop, push in moves:
            after = target, left[len(read) :], push + stack[len(pop) :]
            fits = source == state and left.startswith(read) and stack.startswith(pop)
            if fits and len(after[2]) < 10 and after not in seen:
                seen.add(after)
                pending.append(after)
    return False


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(STATES, STATES, st.sampled_from(["", "a", "b", "ab"]), STACKS, STACKS),
        min_size=4,
        max_size=9,
    ),
    st.sampled_from(["", "q"]),
)
def test_pushdown_automata(tmp_path_factory, moves, final):
    lines = [
        f'{p} -> {q}: "{x}", {" ".join(a) or "ε"} -> {" ".join(b) or "ε"}'
        for p, q, x, a, b in moves
    ]
    lines += ["start p", f"final {final}" if final else ""]
    model = structpr.loads(f"class m = pushdown {{ {'; '.join(lines)} }}")
    expected = [stack_accepts(moves, final, string) for string in STRINGS]
    for each in copies(model, tmp_path_factory.getbasetemp(), ".jff", ".graphml"):
        assert each.accepts(STRINGS)[:, 0].tolist() == expected
    assert [model["m"].run(x).status == "accepted" for x in STRINGS[:7]] == expected[:7]


MEALY_MOVES = st.lists(
    st.tuples(STATES, STATES, st.sampled_from(["a", "b", "ab"]), st.sampled_from(["", "x", "xy"])),
    min_size=3,
    max_size=7,
)


def outputs(moves, string, state="p"):
    """Those of every run, the one with the earliest moves first."""
    if not string:
        return [""]
    fitting = (move for move in moves if move[0] == state and string.startswith(move[2]))
    return [
        said + x for _, q, read, said in fitting for x in outputs(moves, string[len(read) :], q)
    ]


def mealy(moves):
    lines = "; ".join(f'{p} -> {q}: "{read}" / "{said}"' for p, q, read, said in moves)
    return structpr.loads(f"class m = mealy {{ start p; {lines} }}")


@settings(max_examples=40)
@given(MEALY_MOVES, st.sampled_from(["", "x", "y"]))
def test_mealy_machines(tmp_path_factory, moves, other_output):
    model = mealy(moves)
    expected = [next(iter(outputs(moves, string)), None) for string in STRINGS]
    for each in copies(model, tmp_path_factory.getbasetemp(), ".jff"):
        assert [each["m"].translate(string) for string in STRINGS] == expected
        assert each.accepts(STRINGS)[:, 0].tolist() == [x is not None for x in expected]
    changed = [(*moves[0][:3], other_output), *moves[1:]]
    differing = [x for x in STRINGS if set(outputs(moves, x)) != set(outputs(changed, x))]
    with structpr.limits(search=3000):
        found = structpr.compare(model, mealy(changed))
    if differing:
        assert found.string == differing[0]
    elif not found.equal:
        assert set(outputs(moves, found.string)) != set(outputs(changed, found.string))


@settings(max_examples=25)
@given(
    st.dictionaries(st.tuples(STATES, st.sampled_from("ab")), STATES, min_size=3),
    st.dictionaries(STATES, st.sampled_from(["one", "the other"]), min_size=1),
)
def test_moore_machines(tmp_path_factory, arcs, said):
    lines = [f'{p} -> {q}: "{read}"' for (p, read), q in arcs.items()]
    lines += (f'output "{name}": {state}' for state, name in said.items())
    model = structpr.loads(f"moore {{ start p; {'; '.join(lines)} }}")
    expected = []
    for string in STRINGS:
        state = "p"
        for symbol in string:
            state = arcs.get((state, symbol))
        expected.append(said.get(state))
    for each in copies(model, tmp_path_factory.getbasetemp(), ".jff", ".graphml"):
        assert each.predict(STRINGS).tolist() == expected
        assert each.dumps().startswith("moore {")
    assert [model.explain(string).run.output for string in STRINGS[:7]] == expected[:7]


def test_the_new_keywords_are_still_names():
    model = structpr.loads(
        'moore -> input moore{2} | "a"; input -> output bottom; output -> "b"; bottom -> ε'
    )
    assert model.predict(["baa"]).tolist() == ["main"]


def test_regular_classes_become_one_moore_machine(cli):  # noqa: F811
    files = {"g.spr": 'class a = /a+/ { accepts "a" }; class b = /[ab]+/'}
    done = cli("convert", "g.spr", "--as", "moore", files=files)
    assert "the strings of b that an earlier class takes, the settings and examples" in done.err
    assert structpr.loads(done.out).predict(["aa", "ab", ""]).tolist() == ["a", "b", None]
    alone = cli("convert", "m.spr", "--class", "b", files={"m.spr": done.out})
    assert alone.out.startswith("class b = automaton {")


def test_a_pushdown_class_is_context_free_like_any_other(cli):  # noqa: F811
    text = cli("convert", "g.spr", "--as", "pda", files={"g.spr": 'S -> "a" S "b" | ε'}).out
    model = structpr.loads(text + 'class twice { S -> g "c" g }')
    assert model.distances(["aab", "abcab"]).tolist() == [[1, 1], [3, 0]]
    assert [(hit.start, hit.end) for hit in structpr.loads(text).search("xaabbx")] == [(1, 5)]
    lines = cli("explain", "p.spr", "ab", "--derivation", files={"p.spr": text}).out.splitlines()
    assert {"run:", "derivation:"} <= set(lines)


def test_a_run_reads_uncertain_symbols_as_its_class_does():
    model = structpr.loads("alphabet dna; class m = pushdown { start p; p -> p: [AG], Z -> ε }")
    assert model.predict(["R", "N"]).tolist() == ["m", None]
    assert [model["m"].run(each).status for each in "RN"] == ["accepted", "rejected"]


def test_a_run_too_long_to_show_leaves_the_decision(cli):  # noqa: F811
    files = {"g.spr": 'moore { start p; output a: p; p -> p: "a" }'}
    done = cli("explain", "g.spr", "a" * 5000, files=files)
    assert (done.code, done.out.splitlines()[0]) == (0, "class:     a")
    assert "run:       not shown" in done.out


def test_marking_tells_outputs_apart(cli):  # noqa: F811
    text = 'class m = mealy { start p; p -> q: "a" / "x"; q -> p: "b" / "y" }'
    files = {
        "a.spr": text,
        "late.spr": text.replace('"y"', '"z"'),
        "short.spr": text.replace("q -> p", "q -> r"),
    }
    assert cli("compare", "a.spr", *files, files=files).rows[1:] == [
        ["a.spr", "equal", "", "", "", ""],
        ["late.spr", "different", "ab", "both", "m", '"the outputs are ""xy"" and ""xz"""'],
        ["short.spr", "different", "aba", "reference", "m", ""],
    ]
    assert "left out: the outputs" in cli("convert", "a.spr", "--as", "dfa").err


def test_check_finds_slips_of_the_pen(cli):  # noqa: F811
    text = 'class m = pushdown { start p; final Q; p -> q: "a", Z -> AZ; q -> q: "b", A -> ε }'
    said = cli("check", "g.spr", files={"g.spr": text}).err
    for warning in "`Q` cannot be reached", "write `A Z`", "`A` is popped but never", "no strings":
        assert warning in said


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('class m = pushdown { start p; p -> q: "a" }', "it reads, pops and pushes"),
        ("class m = pushdown { start p; bottom ε }", "starts with one symbol"),
        ("class m = pushdown { start p; p -> p: [^\\s\\S], ε -> ε }", "holds no symbol"),
        ("class m: fuzzy = pushdown { start p }", "cannot be `fuzzy`"),
        ('class m = mealy { start p; p -> q: ε / "a" }', "reads something"),
        ("objects trees; class m = mealy { start p }", "a file of trees"),
        ('moore { start p; p -> p: "a" }', "no state of the Moore machine has an output"),
        ("moore { start p; output a: p; output b: p }", 'has the output "a" already'),
        ('moore { start p; output a: p; p -> p: "a" @ 1 }', "weights"),
        ('class m { S -> "a"; moore { start p; output a: p } }', "cannot stand inside"),
    ],
)
def test_faults(text, said):
    with pytest.raises(GrammarError, match=said):
        structpr.loads(text)


def test_only_a_machine_has_a_run(tmp_path):
    explanation = structpr.loads("class a = /a/").explain("a")
    assert explanation.run is None
    with pytest.raises(InputError, match="no pushdown, Turing"):
        explanation.draw(tmp_path / "a.svg", "run")
    with pytest.raises(InputError, match="no Mealy machine"):
        explanation.language.translate("a")


def test_the_picture_of_a_run_has_a_box_for_each_cell(cli, tmp_path):  # noqa: F811
    moves = 'p -> p: a -> "<", R | _ -> b, L; p -> f: _, S | ., S'
    text = f"class m = turing {{ start p; final f; {moves} }}"
    cli("explain", "g.spr", "aa", "-o", "a.svg", files={"g.spr": text})
    cli("draw", "g.spr", "--as", "run", "--trace", "aa", "-o", "b.svg")
    picture = (tmp_path / "a.svg").read_text("utf-8")
    assert picture == (tmp_path / "b.svg").read_text("utf-8")
    assert (picture.count('id="cell-'), picture.count(">&lt;<")) == (4 * 6, 5)
    cli("draw", "g.spr", "--trace", "aa", "-o", "states.dot")
    assert "a → <, R | □ → b, L" in (tmp_path / "states.dot").read_text("utf-8")
