"""What the page is given to show, without a server."""

import html
import re
from pathlib import Path

import pytest

from structpr.core.errors import InputError
from structpr.draw.diagram import CLASS_FILLS, REPAIR
from structpr.workbench.answers import check, descriptions, trials
from structpr.workbench.drafts import Draft, shortest_strings
from structpr.workbench.page_diagrams import diagram
from structpr.workbench.questions import Question

TWO = 'max-distance 1\nclass a { S -> "x" S | "y" }\nclass b = /zz/\n'
NESTED = TWO + 'class c { S -> "(" S ")" | "o" }'
GUARDED = 'attributes h; S -> "a"{h > 1}'
PUSHDOWN = """class n = pushdown {
  start up; final done
  up -> up: "a", ε -> A; up -> down: "b", A -> ε; down -> down: "b", A -> ε; down -> done: ε, Z -> ε
}"""
TURING = 'class t = turing { start p; final q; p -> p: "a" -> "X", R; p -> q: _, S }'
CHAIN = "".join(f'N{n} -> "a" N{n + 1} | "b"\n' for n in range(60)) + 'N60 -> "c"'


def ask(job, text, **fields):
    return job(Draft(Path("g.spr").absolute(), text), Question(**fields))


def labels(answer):
    return re.findall(r">([^<>]+)</text>", answer["svg"])


@pytest.mark.parametrize(
    ("text", "fields", "caption"),
    [
        (TWO, {"name": "b"}, "All classes: Moore machine, 5 states"),
        (TWO, {"shown": "class", "name": "b"}, "b: minimal automaton, 3 states"),
        (TWO, {"form": "railroad", "strings": ["zz"]}, "b: railroad diagram"),
        (TWO, {"form": "tree", "strings": ["xy"]}, "a: parse tree"),
        (NESTED, {"name": "a", "strings": ["zz"]}, "a: minimal automaton, 2 states"),
        (NESTED, {"name": "c", "strings": ["(o)"]}, "c: railroad diagram"),
        (NESTED, {"strings": ["(o)"]}, "c: parse tree"),
        (NESTED, {"shown": "all"}, "All classes: railroad diagram"),
        (GUARDED, {"strings": ["a{h=2}"]}, "g: parse tree"),
        (GUARDED, {"name": "g"}, "g: railroad diagram, guards aside"),
        ('S -> "a" S @ .3 | "b"', {}, "g: automaton as written"),
        ('objects trees; S -> "f"<"x">', {"strings": ["{f{y}}"]}, "g: railroad diagram"),
        (PUSHDOWN, {}, "n: pushdown automaton, 3 states"),
        (PUSHDOWN, {"form": "railroad"}, "n: railroad diagram"),
        (TURING, {"strings": ["a"]}, "t: Turing machine, 2 states"),
        (TURING, {"form": "run", "strings": ["aa"]}, "t: run, 3 moves"),
        (NESTED, {"form": "run", "strings": ["(o)"]}, "c: run"),
        ('part p = /ab/; class c { S -> p "c" }', {"name": "p"}, "p: minimal automaton, 3 states"),
    ],
)
def test_the_picture_suits_the_grammar_and_the_choice(text, fields, caption):
    assert ask(diagram, text, **fields)["caption"].startswith(caption)


def test_a_picture_that_does_not_exist_is_explained():
    with pytest.raises(InputError, match="context-free"):
        ask(diagram, NESTED, shown="class", name="c", form="dfa")
    with pytest.raises(InputError, match="is a Turing machine, and has no railroad diagram"):
        ask(diagram, TURING, form="railroad")


@pytest.mark.parametrize("form", ["auto", "railroad"])
def test_of_a_large_grammar_the_part_at_the_cursor_is_shown(form):
    part = ask(diagram, CHAIN, near="N40", form=form)
    assert (part["partial"], "N41" in labels(part), "N30" in labels(part)) == (True, True, False)
    assert "N30" in labels(ask(diagram, CHAIN, near="N40", whole=True, form=form))


def current(text, string, step):
    svg = html.unescape(ask(diagram, text, strings=[string], step=step)["svg"])
    return re.findall(r'(?s)class="node current".*?>([^<>]+)</text>', svg)


def test_steps_follow_the_repaired_string_on_an_automaton_and_on_a_tree():
    arcs = 'p -> q: "a"; q -> r: ε; r -> s: "b"; s -> t: "c"'
    text = f"costs {{ substitute: inf }}; class m = automaton {{ start p; final t; {arcs} }}"
    assert ask(diagram, text, strings=["xac"])["steps"] == [
        "start of m",
        'extra "x" at 0, cost 1',
        'read "a"',
        'missing "b" at 2, cost 1',
        'read "c"',
    ]
    assert [current(text, "xac", step) for step in range(5)] == [[name] for name in "pprst"]
    assert [current(NESTED, "(xo)", step) for step in range(5)] == [[], ["("], ["x"], ["o"], [")"]]


@pytest.mark.parametrize(
    ("costs", "string", "red"),
    [("extra: 9", "xyy", "edge"), ("extra: 9", "xqxy", "edge"), ("substitute: 9", "qxy", "node")],
)
def test_a_repair_stays_red_and_the_marked_state_keeps_its_look(costs, string, red):
    svg = ask(diagram, f"costs {{ {costs} }}\n{TWO}", strings=[string])["svg"]
    groups = svg.split("<g id=")
    assert [re.search(r'class="(\w+)', each)[1] for each in groups if REPAIR in each] == [red]
    (marked,) = (each for each in groups if "node current" in each)
    assert (marked.count("<ellipse"), CLASS_FILLS[0] in marked) == (2, True)


def test_trials_take_lists_of_words_and_say_what_is_wrong_with_one():
    text = 'symbols words; S -> "log in" "exit"; accepts ("log in", "exit")'
    examples = ask(check, text)["examples"]
    good, rejected, bad = ask(trials, text, strings=[*examples, "exit", '("log'])["rows"]
    assert (good["label"], [edit["ideal"] for edit in good["alignment"]]) == (
        "g",
        ["log in", "exit"],
    )
    assert (rejected["status"], rejected["cost"], rejected["against"]) == ("rejected", "1", "g")
    assert "one list" in bad["error"]


def test_details_are_what_check_says():
    ((name, notes),) = ask(descriptions, 'S -> S S | "a"')["classes"]
    assert (name, notes[0]) == ("g", "type 2 (context-free)")
    assert any(note.startswith("ambiguous") for note in notes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GUARDED, (['"a"'], False, True)),
        ('objects trees; S -> "f"<T T>; T -> "g"<"x">', (['"{g{x}}"'], False, False)),
    ],
)
def test_the_shortest_strings_of_a_rule_beyond_plain_strings(text, expected):
    draft = Draft(Path("g.spr"), text)
    last_rule = [each for each in draft.outlines()[0].mentions if each.defines][-1]
    assert shortest_strings(draft, last_rule) == expected


def test_fields_stand_in_the_order_of_the_string_and_none_is_invented():
    text = """max-distance 1; part code = etalons "abc" "abd"
        class row { S -> (n:/[0-9]/ "-")* code sign:"!"? }"""
    rows = ask(trials, text, strings=["1-2-xbc", "abx!", "?????"])["rows"]
    shown = [[(x["name"], x["value"], x["repaired"]) for x in row["fields"]] for row in rows]
    assert shown == [
        [("n", "1", False), ("n", "2", False), ("code", "abc", True), ("sign", "", False)],
        [("code", None, True), ("sign", "!", False)],
        [],
    ]
    assert rows[0]["fields"][2]["text"] == '"xbc" at 4-7, cost 1'


def test_a_failed_condition_is_named_and_its_labels_are_no_fields():
    text = 'attributes h; class low { S -> x:"a" { if x.h < 2 } }; class other = /ab/'
    good, bad = ask(trials, text, strings=["a{h=1}", "a{h=3}"])["rows"]
    assert (good["fields"], good["unmet"], "note" in good) == ([], [], False)
    assert (bad["against"], bad["unmet"]) == ("low", ["S: x.h < 2"])


def held(text, string, step):
    strips = ask(diagram, text, strings=[string], step=step)["strips"]
    marks = {"": "{}", "read": "({})", "current": "[{}]", "gap": "<{}>"}
    return {name: " ".join(marks[look].format(x) for x, look in cells) for name, cells in strips}


def test_steps_follow_the_run_of_a_pushdown_automaton_on_the_string_itself():
    assert ask(diagram, PUSHDOWN, strings=["abb"])["steps"] == [
        "start in up",
        "a, ε → A; now in up",
        'b, A → ε; now in down. "abb" is rejected: no run reads symbol 3, "b"',
    ]
    assert [current(PUSHDOWN, "ab", step) for step in range(4)] == [
        [state] for state in ("up", "up", "down", "done")
    ]
    assert held(PUSHDOWN, "aabb", 2) == {"input": "(a) (a) b b", "stack, top first": "[A] A Z"}
    assert held(PUSHDOWN, "ab", -1) == {"input": "(a) (b)", "stack, top first": "<empty>"}


def test_a_long_tape_is_shown_round_its_head():
    assert held(TURING, "aa", 1) == {"tape": "X [a]"}
    tape = held(TURING, "a" * 200, 100)["tape"]
    assert tape == f"<76 more> {'X ' * 24}[a] {'a ' * 23}<76 more>"
    (row,) = ask(trials, TURING, strings=["ab"])["rows"]
    assert row["run"] == '"ab" is rejected: p has no move on b'


def test_a_mealy_machine_shows_its_output_so_far():
    text = 'class m = mealy { start p; p -> p: "0" / "x"; p -> p: "1" / "y" }'
    assert held(text, "011", 2) == {"input": "(0) (1) 1", "output": "x y"}
    assert ask(trials, text, strings=["011"])["rows"][0]["run"] == 'gives "xyy"'
