"""A label changes nothing about what a class, or the classes beside it, can do."""

import re
import warnings
from itertools import islice

import pytest

import structpr

GRAMMARS = [
    'class c { S -> x:"a" y:T* "c"; T -> z:[bd] }',
    'class c { S -> open:"a" inner:S close:"c" | "b" }',
    'class c { S -> x:"a" S @ 0.3 | y:"bc" }',
    'class c: fuzzy { S -> x:"a" S @ 0.3 | y:"bc" @ 0.9 }',
    'class c = /ab+c/; class other { S -> x:"d" }',
    'class c { S -> x:"a" other; max-distance 2 }; class other = etalons "bc" "c"',
]
STRINGS = ["abc", "abbc", "ac", "abx", "", "aabcc", "dc"]


def converted(model, folder, name):
    structpr.convert(model, folder / name, name="c", form=None if "cfg" in name else "pda")
    return (folder / name).read_text()


def drawn(model, folder):
    model.draw(folder / "c.dot", name="c", form="pda")  # A railroad diagram frames the fields.
    return (folder / "c.dot").read_text()


QUESTIONS = {
    "classify": lambda model, _: model.classify(STRINGS).labels.tolist(),
    "distances": lambda model, _: model.distances(STRINGS).tolist(),
    "probabilities": lambda model, _: model.log_probabilities(STRINGS).tolist(),
    "grades": lambda model, _: model.memberships(STRINGS).tolist(),
    "explain": lambda model, _: [str(model.explain(each, "c").tree) for each in STRINGS],
    "edits": lambda model, _: [model.explain(each, "c").edits for each in STRINGS],
    "search": lambda model, _: [
        (hit.start, hit.end, hit.label) for hit in model.search("xabcxaabccd")
    ],
    "counts": lambda model, _: [model["c"].count_parses(each) for each in STRINGS],
    "dead ends": lambda model, _: [model["c"].dead_end(each) for each in STRINGS],
    "generate": lambda model, _: list(islice(model["c"].generate(), 5)),
    "sample": lambda model, _: list(islice(model["c"].sample(seed=1), 5)),
    "pushdown": lambda model, folder: converted(model, folder, "c.graphml"),
    "nltk": lambda model, folder: converted(model, folder, "c.cfg"),
    "picture": drawn,
}


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("text", GRAMMARS)
def test_the_answers_are_those_without_labels(text, question, tmp_path):
    bare = re.sub(r"\b(x|y|z|open|inner|close):", "", text)
    with warnings.catch_warnings(action="ignore"):
        labelled, plain = (QUESTIONS[question](structpr.loads(x), tmp_path) for x in (text, bare))
    assert labelled == plain


def test_a_repair_has_a_tree_beside_a_labelled_class():
    model = structpr.loads('class a = /ab+/; class b { S -> x:"c" }')
    assert "".join(model.explain("abx", against="a").tree.leaves()) in ("ab", "abb")
