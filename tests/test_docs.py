"""The examples of the README and the manual run, and print what they are shown to print."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import structpr
from tests.cli.conftest import cli  # noqa: F401

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def run_command(cli, command):  # noqa: F811
    """In this process if it is just one of ours, which spares a start-up."""
    words = shlex.split(command, comments=True)
    if words[0] == "structpr" and not {"|", "<", ">", "&&"} & set(words):
        done = cli(*words[1:])
        assert done.code in (0, 1), done.err
        return done.out
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path}
    return subprocess.run(
        command, shell=True, env=environment, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_examples(page, cli, tmp_path):  # noqa: F811
    for folder in ("grammars", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    names = {}
    for kind, text in blocks(page):
        if kind == "spr":
            if named := re.match(r"# (\w+\.spr)", text):
                Path(named[1]).write_text(text, "utf-8")
            assert "example" not in [each.code for each in structpr.loads(text).check().diagnostics]
        elif kind == "python":
            exec(text, names)
        elif kind == "pycon":
            test, said = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0), []
            failed, _ = doctest.DocTestRunner(optionflags=LOOSE).run(
                test, out=said.append, clear_globs=False
            )
            assert not failed, "".join(said)
            names = test.globs
        elif kind == "console":
            for command, shown in re.findall(
                r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text.replace("\\\n", ""), re.MULTILINE
            ):
                printed = run_command(cli, command)
                assert not shown or doctest.OutputChecker().check_output(shown, printed, LOOSE), (
                    f"{command}\n{printed}"
                )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(
        r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []
