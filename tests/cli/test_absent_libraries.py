"""What works without the libraries that only drawing and FASTQ use, and what the rest says."""

import json
import os
import subprocess
import sys

import pytest

ABSENT = ("dnaio", "graphviz", "pygraphviz", "railroad")
FILES = {
    "g.spr": "max-distance 1; class x = /(ab)+/; class y = /c+/",
    "a.fa": ">one\nabab\n",
    "a.fq": "@one\nabab\n+\nIIII\n",
    "t.tsv": "label\tstring\nx\tab\nx\tabab\ny\tc\ny\tcc\n",
    "p.spr": 'symbols words; max-distance 2; S -> "open" "close"',
    "log.csv": "case,activity\n1,open\n",
}
WORKING = {
    "classify g.spr a.fa --explain": "one\tx\tok",
    "search g.spr a.fa": "one\t0\t4\tx",
    "explain g.spr abb": "class:     x",
    "learn t.tsv --method rpni": "class y",
    "evaluate g.spr t.tsv": "accuracy",
    "draw g.spr -o g.mmd": "",
    "classify p.spr log.csv --events --report r.html": "1\tp\tok",
}
LACKING = {
    "classify g.spr a.fq -o rows.tsv": "pip install dnaio",
    "draw g.spr -o g.dot": "pip install graphviz",
    "draw g.spr -o g.svg": "pip install graphviz",
    "draw g.spr -o g.tex": "pip install graphviz",
    "draw g.spr --as railroad -o r.svg": "pip install railroad-diagrams",
    "explain g.spr abb -o tree.png": "pip install graphviz",
}
SCRIPT = """
import contextlib, io, json, sys
import structpr
from structpr.cli.main import run

outcomes = {}
for command in sys.argv[1:]:
    sys.argv = ["structpr", *command.split()]
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            run()
        except SystemExit as end:
            outcomes[command] = end.code or 0, said.getvalue()
model = structpr.load("g.spr")
answers = [model.predict(["abab"])[0], model.explain("aba").cost, len(model.search("ddabd", 0))]
pictures = [model._repr_svg_(), model["x"].grammar._repr_svg_()]
print(json.dumps(outcomes | {"python": answers + pictures}))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("absent")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for name in ABSENT:
        (folder / f"{name}.py").write_text(f"raise ImportError('No module named {name}')")
    return folder


@pytest.fixture(scope="module")
def outcomes(folder):
    path = os.pathsep.join([str(folder), *sys.path])
    command = [sys.executable, "-c", SCRIPT, *WORKING, *LACKING]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("command", WORKING)
def test_commands_that_draw_nothing_work(outcomes, command):
    code, said = outcomes[command]
    assert (code, WORKING[command] in said) == (0, True), said


def test_python_calls_work_and_a_notebook_shows_text(outcomes):
    assert outcomes["python"] == ["x", 1, 1, None, None]


def test_a_report_says_why_it_has_no_picture(outcomes, folder):
    assert "pip install railroad-diagrams" in (folder / "r.html").read_text()


@pytest.mark.parametrize("command", LACKING)
def test_what_needs_a_library_names_it_and_writes_nothing(outcomes, folder, command):
    code, said = outcomes[command]
    assert (code, LACKING[command] in said) == (2, True), said
    assert not (folder / command.split()[-1]).exists()


def test_a_features_command_leaves_unused_libraries_unloaded_and_usable(tmp_path):
    rows = "".join(f"{n % 7},{n * n % 5},{'xy'[n % 2]}\n" for n in range(30))
    (tmp_path / "f.csv").write_text("a,b,class\n" + rows)
    script = """
import sys
from structpr.cli.main import app
app("features fit f.csv -o m.json".split(), standalone_mode=False)
print([name for name in ("pandas", "scipy.stats.distributions", "numba") if name in sys.modules])
from scipy.stats.qmc import Sobol
import pandas, scipy.stats
print(scipy.stats.rankdata([5, 3]).tolist())
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout == "[]\n[2.0, 1.0]\n", done.stderr
