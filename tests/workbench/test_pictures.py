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
    ],
)
def test_the_picture_suits_the_grammar_and_the_choice(text, fields, caption):
    assert ask(diagram, text, **fields)["caption"].startswith(caption)


def test_a_picture_that_does_not_exist_is_explained():
    with pytest.raises(InputError, match="context-free"):
        ask(diagram, NESTED, shown="class", name="c", form="dfa")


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
