"""A kind of class that the package knows nothing of. All that it needs stands in this file."""

from dataclasses import dataclass

import dask.bag as db
import numpy as np
import pytest
from distributed import Client, LocalCluster
from pygments.token import Keyword

import structpr
from structpr.classes.body import Body
from structpr.dsl.completion import completions
from structpr.dsl.formatter import format_text
from structpr.dsl.kinds import register_kind
from structpr.dsl.lexer import SprLexer
from structpr.dsl.names import Outline
from structpr.dsl.syntax import make_source
from structpr.engines.engine import Engine, Task
from structpr.grammar.notation import with_settings


class LengthEngine(Engine):
    tasks = frozenset([Task.ACCEPT, Task.DISTANCE])

    def distances(self, batch, limit, n_jobs):
        wanted = np.array(self.classes[0].body.lengths)
        return np.abs(batch.lengths - wanted[:, None]).min(axis=0, keepdims=True)

    def accepts(self, batch, n_jobs):
        return self.distances(batch, 0, n_jobs) == 0


@dataclass(frozen=True)
class Lengths(Body):
    """All strings of some lengths."""

    lengths: tuple[int, ...]

    beyond = "is given by lengths"
    engines = (LengthEngine,)

    @staticmethod
    def of(strings, alphabet):
        if not all(each.isdecimal() for each in strings):
            raise structpr.InputError("a length is a whole number")
        return Lengths(tuple(map(int, strings)))

    def lines(self, head, settings, classes):
        listed = " ".join(f'"{each}"' for each in self.lengths)
        return with_settings([f"{head} = lengths {listed}"], settings)


register_kind("lengths", Lengths.of)

GRAMMAR = """
max-distance 1
class wave = /(ud)+/
class long = lengths "9" "12" { accepts "123456789" }
"""
STRINGS = ["udud", "xxxxxxxxx", "xxxxxxxxxxx", "xxxxx", "uud"]
LABELS = ["wave", "long", "long", None, "wave"]
FILES = {"g.spr": GRAMMAR, "in.txt": "\n".join(STRINGS)}


def test_it_is_classified_beside_other_kinds():
    model = structpr.loads(GRAMMAR)
    assert model.predict(STRINGS).tolist() == LABELS
    assert model.distances(STRINGS)[:, 1].tolist() == [5, 0, 1, 4, 6]
    assert structpr.loads(model.dumps()).predict(STRINGS).tolist() == LABELS


def test_the_commands_take_it(cli):
    rows = cli("classify", "g.spr", "in.txt", files=FILES).rows[1:]
    assert [row[1] or None for row in rows] == LABELS
    labelled = "label\tstring\nwave\tudud\nlong\txxxxxxxxx\nlong\tudud\nlong\t12345678\n"
    outcome = cli("evaluate", "g.spr", "t.tsv", files={"t.tsv": labelled})
    assert (outcome.code, outcome.rows[1][:2]) == (0, ["", "0.75"])
    assert cli("check", "g.spr").code == 0
    assert cli("fmt", "g.spr").code == 0
    assert cli("classify", "g.spr", "in.txt").rows[1:] == rows


def test_the_editor_treats_its_keyword_like_the_others():
    assert (
        format_text('class x=lengths"1""2"{prior 1}') == 'class x = lengths "1" "2" { prior 1 }\n'
    )
    assert (Keyword, "lengths") in SprLexer().get_tokens('class x = lengths "1"')
    _, choices = completions([Outline.of(make_source("g.spr", "class x = le"))], 12)
    assert {"etalons", "lengths"} <= {each.text for each in choices}


@pytest.mark.parametrize("objects", ["trees", "graphs"])
def test_it_is_refused_among_other_objects(objects):
    with pytest.raises(structpr.GrammarError, match=f"{objects} has no classes of `lengths`"):
        structpr.loads(f'objects {objects}\nclass x = lengths "1"')


@pytest.mark.parametrize(
    ("body", "mend"),
    [
        ("abc", "between slashes"),
        ("a+b", "between slashes"),
        ("automata { final q }", "`automaton`"),
    ],
)
def test_an_unknown_kind_is_one_syntax_error(body, mend):
    for read in structpr.loads, format_text:
        with pytest.raises(structpr.GrammarError) as raised:
            read(f"class x = {body}")
        (fault,) = raised.value.diagnostics
        assert "; expected /regex/, `etalons`, `prosite`, `iupac`, " in fault.message
        assert fault.span.start == 10
        assert mend in fault.mend


def test_it_runs_on_a_cluster(cli):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        lazy = structpr.loads(GRAMMAR).predict(db.from_sequence(STRINGS, npartitions=2))
        assert lazy.compute(scheduler=client) == LABELS
        remote = cli("classify", *FILES, "--scheduler", cluster.scheduler_address, files=FILES)
    assert (remote.code, remote.out) == (0, cli("classify", *FILES).out)


def test_what_it_cannot_do_is_refused_in_its_own_words():
    model = structpr.loads(GRAMMAR)
    for attempt in model["long"].automaton, lambda: model.search("udud"), model.moore:
        with pytest.raises(structpr.InputError, match='"long" is given by lengths'):
            attempt()
    with pytest.raises(structpr.GrammarError, match="a length is a whole number"):
        structpr.loads('class x = lengths "many"')
    with pytest.raises(structpr.GrammarError, match="did you mean `lengths`"):
        structpr.loads('class x = lenghts "3"')
