"""What JFLAP's own signs and building blocks mean in a Turing machine."""

import pytest

import structpr
from structpr import InputError

pytestmark = pytest.mark.filterwarnings("ignore::structpr.StructprWarning")


def state(number, marks="", tag="state"):
    return f'<{tag} id="{number}" name="q{number}">{marks}</{tag}>'


def move(source, target, read, write, direction):
    fields = f"<read>{read}</read><write>{write}</write><move>{direction}</move>"
    return f"<transition><from>{source}</from><to>{target}</to>{fields}</transition>"


def load(folder, *parts, head=""):
    body = f"<type>turing</type>{head}<automaton>{''.join(parts)}</automaton>"
    (folder / "m.jff").write_text(f"<structure>{body}</structure>", "utf-8")
    return structpr.load(folder / "m.jff")


def accepted(model, given, folder):
    """Those of some strings that the model accepts, as do its copies."""
    model.save(folder / "copy.jff")
    copies = model, structpr.loads(model.dumps()), structpr.load(folder / "copy.jff")
    (verdicts,) = {tuple(each.accepts(given)[:, 0]) for each in copies}
    return [string for string, verdict in zip(given, verdicts, strict=True) if verdict]


ENDS = state(0, "<initial/>"), state(1), state(2, "<final/>")


def test_not_is_the_last_resort_and_a_tilde_keeps_the_cell(tmp_path):
    moves = move(0, 1, "!a", "~", "S"), move(0, 0, "b", "", "R"), move(1, 2, "c", "~", "S")
    model = load(tmp_path, *ENDS, *moves, move(1, 2, "b", "b", "R"))
    assert accepted(model, ["c", "bbc", "ac", "b", "d"], tmp_path) == ["c", "bbc"]


def test_jflap_7_0_saves_each_state_as_an_empty_block(tmp_path):
    blocks = [
        state(n, f"<tag>Machine{n}</tag><{x}/>", "block")
        for n, x in enumerate(["initial", "final"])
    ]
    model = load(tmp_path, *blocks, move(0, 1, "", "", "S"), "<Machine0/><Machine1/>")
    assert accepted(model, ["", "a"], tmp_path) == [""]


def test_a_building_block_runs_until_it_halts(tmp_path):
    skip = state(0, "<initial/>", "block") + state(1, "<final/>", "block")
    skip += move(0, 0, "a", "a", "R") + move(0, 1, "b", "b", "R")
    leave = '<transition block="true"><from>0</from><to>2</to><read>~</read></transition>'
    model = load(
        tmp_path,
        state(0, "<tag>skip.jff0</tag><initial/>", "block"),
        state(1, "<final/>"),
        state(2),
        leave,
        move(2, 1, "c", "c", "R"),
        f"<skip.jff0>{skip}</skip.jff0>",
    )
    assert model["m"].body.machine.choice is None
    assert accepted(model, ["aac", "abc", "ab", "abac", "bbc"], tmp_path) == ["aac", "abc"]


@pytest.mark.parametrize(
    ("parts", "head", "said"),
    [
        (move(0, 1, "a,b}w", "w", "R"), "", "variable"),
        (move(0, 1, "ab", "a", "R"), "", "reads one symbol"),
        (move(0, 1, "a", "ab", "R"), "", "writes one symbol"),
        (move(0, 1, "a", "a", "N"), "", "L, R or S"),
        (move(0, 1, "a", "a", "R").replace("<read>", '<read tape="2">'), "", "no tape"),
        ("", "<tapes>6</tapes>", "from 1 to 5 tapes"),
        (state(3, "<tag>x</tag>") + f"<x>{state(0)}</x>", "", "no initial states"),
    ],
)
def test_refusals_in_reading(tmp_path, parts, head, said):
    with pytest.raises(InputError, match=said):
        load(tmp_path, *ENDS, parts, head=head)


def test_a_block_within_itself_is_refused(tmp_path):
    block = state(0, "<tag>x</tag><initial/>", "block")
    with pytest.raises(structpr.LimitError, match="nesting"):
        load(tmp_path, block, head=f"<x>{block}</x>")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("turing { start p; p -> q: [^ab], R }", "declare the symbols"),
        ('turing { start p; p -> q: "~", R }', "cannot hold the symbol"),
        (f"turing {{ start p; p -> q: {' | '.join(['a, R'] * 6)} }}", "at most 5 tapes"),
        ('mealy { start p; final q; p -> q: "a" / "b" }', "no final states"),
    ],
)
def test_refusals_in_writing(tmp_path, body, said):
    with pytest.raises(InputError, match=said):
        structpr.loads(f"class m = {body}").save(tmp_path / "m.jff")
    assert not list(tmp_path.iterdir())


def test_every_public_file_loads_comes_back_and_classifies(shared, tmp_path):
    paths = sorted((shared / "data" / "jflap").glob("*.jff"))
    given = ["", "a", "aa", "ab", "abc#", "abcba", "0", "100", "WaitOneSec"]
    for path in paths:
        model = structpr.load(path)
        model.save(tmp_path / "there.spr")
        structpr.convert(tmp_path / "there.spr", tmp_path / "back.jff")
        with structpr.limits(search=2000):
            statuses = model.classify(given).statuses.tolist()
            assert (
                structpr.load(tmp_path / "back.jff").classify(given).statuses.tolist() == statuses
            )
    assert len(paths) >= 12
    monster = structpr.load(paths[0].with_name("Monster_MDP.jff"))["Monster_MDP"]
    assert monster.translate("WaitOneSec" * 2) == ".41"
