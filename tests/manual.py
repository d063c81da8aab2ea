"""Runs the examples of a page of the manual.

`python -m tests.manual [PAGE...]` makes the pictures in docs/images again, by running their pages.
"""

import contextlib
import doctest
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import structpr

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
FENCE = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```\n', re.MULTILINE | re.DOTALL)
SCREENSHOTS = {"workbench.png"}


class Block(NamedTuple):
    kind: str
    title: str  # the name of the file that it is saved as, if any
    text: str


def blocks(page):
    return [Block(*found) for found in FENCE.findall(page.read_text("utf-8"))]


def pictures(page):
    """The names of the files in docs/images that the page's own commands draw."""
    shown = re.findall(r"\]\((?:\.\./)?images/(.*?)\)", page.read_text("utf-8"))
    return [name for name in shown if name not in SCREENSHOTS]


def check_exit(command, code, errors):
    """`compare` ends with 1 when it finds a difference, which its output then shows."""
    assert code == 0 or (code == 1 and command.startswith("structpr compare")), (command, errors)


def run_in_shell(command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, shell=True, env=os.environ | {"PATH": path}, capture_output=True, encoding="utf-8"
    )
    check_exit(command, done.returncode, done.stderr)
    return done.stdout


def run_console(text, run_command):
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text.replace("\\\n", ""), re.MULTILINE)
    assert steps, text
    for command, shown in steps:
        printed = run_command(command)
        assert doctest.OutputChecker().check_output(shown, printed, LOOSE), f"{command}\n{printed}"


def run_session(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "page", None, 0)
    said = []
    runner = doctest.DocTestRunner(optionflags=LOOSE)
    assert not runner.run(test, out=said.append, clear_globs=False).failed, "".join(said)
    names.update(test.globs)


def run_grammar(text):
    if named := re.match(r"# (\w+\.spr)", text):
        Path(named[1]).write_text(text, "utf-8")
    assert structpr.loads(text).check().passed, text


def run_page(page, run_command=run_in_shell):
    """Runs the blocks in their order, in the current folder, which must be empty."""
    for folder in ("grammars", "examples"):
        shutil.copytree(ROOT / folder, folder)
    names = {}
    for block in blocks(page):
        if block.title:
            Path(block.title).write_text(block.text, "utf-8")
        elif block.kind == "spr":
            run_grammar(block.text)
        elif block.kind == "python":
            exec(block.text, names)
        elif block.kind == "pycon":
            run_session(block.text, names)
        elif block.kind == "console":
            run_console(block.text, run_command)


if __name__ == "__main__":
    chosen = [Path(name).resolve() for name in sys.argv[1:]]
    for page in filter(pictures, chosen or PAGES):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            run_page(page)
            for name in pictures(page):
                shutil.copy(name, ROOT / "docs" / "images")
