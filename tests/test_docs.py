"""The examples of the manual print what they are shown to print, and its links lead somewhere."""

import importlib
import inspect
import re
import shlex
import shutil
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.cli.conftest import cli  # noqa: F401
from tests.manual import (
    FENCE,
    PAGES,
    ROOT,
    SCREENSHOTS,
    blocks,
    check_exit,
    pictures,
    run_in_shell,
    run_page,
)

DOCS = ROOT / "docs"
LINKED = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples" / "README.md"]
MODULES = [
    "structpr",
    "structpr.learn",
    "structpr.primitives",
    "structpr.features",
    "structpr.relational",
]
# A block that holds one of these installs, serves, or is for another program, and cannot run here.
NOT_RUN = [
    "pip install",
    "npm install",
    "dask worker",
    "structpr serve",
    "fstcompile",
    "vim.",
    "eglot",
]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def run_command(cli, command):  # noqa: F811
    """In this process if it is just one of ours, which spares a start-up."""
    words = shlex.split(command, comments=True)
    if words[0] != "structpr" or {"|", "<", ">", "&&", "||"} & set(words):
        return run_in_shell(command)
    done = cli(*words[1:])
    check_exit(command, done.code, done.err)
    return done.out


def words_of(picture):
    """Only a picture's words are compared, as places depend on the fonts at hand."""
    found = ElementTree.parse(picture).iter("{http://www.w3.org/2000/svg}text")
    return sorted(each.text.strip() for each in found)


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(target, source):
    name, _, anchor = target.partition("#")
    path = source.parent / name if name else source
    return path.exists() and (not anchor or anchor in anchors(path))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))


@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name_of)
def test_examples(page, cli):  # noqa: F811
    run_page(page, partial(run_command, cli))
    for name in pictures(page):
        assert Path(name).exists()
        if name.endswith(".svg"):
            assert words_of(name) == words_of(DOCS / "images" / name), name


def test_no_example_is_passed_over():
    """The gallery's commands have a test of their own."""
    passed_over = [
        block.text
        for page in PAGES
        for block in blocks(page)
        if page.name != "gallery.md"
        and not block.title
        and block.kind not in ("spr", "python", "pycon", "console")
        and not any(sign in block.text for sign in NOT_RUN)
    ]
    assert passed_over == []


def test_the_first_command_of_the_readme_runs_once_installed(cli):  # noqa: F811
    shutil.copytree(ROOT / "grammars", "grammars")
    line = next(block.text for block in blocks(ROOT / "README.md") if block.kind == "sh")
    classify, draw = re.findall(r"\.venv/bin/(structpr [^&]*)", line)
    assert "ventricular" in run_command(cli, classify)
    run_command(cli, draw)
    assert "ventricular" in words_of("beats.svg")


@pytest.mark.parametrize("page", LINKED, ids=name_of)
def test_links(page):
    assert [target for target in links(page) if not resolves(target, page)] == []


def test_the_pages_that_code_names_exist():
    files = [
        path
        for folder in ("structpr", "grammars", "examples", "benchmarks")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".js", ".html", ".spr", ".ipynb")
    ]
    pattern = r"docs/[\w/-]+\.md(?:#[\w-]+)?"
    named = {target for path in files for target in re.findall(pattern, path.read_text("utf-8"))}
    assert named
    assert [target for target in named if not resolves(target, ROOT / "README.md")] == []


def test_the_readme_leads_to_every_page():
    listed = {ROOT / target.partition("#")[0] for target in links(ROOT / "README.md")}
    assert [name_of(page) for page in PAGES[1:] if page not in listed] == []


def test_each_picture_belongs_to_one_page():
    shown = [name for page in PAGES for name in pictures(page)]
    assert sorted([*shown, *SCREENSHOTS]) == sorted(x.name for x in (DOCS / "images").iterdir())


@pytest.mark.parametrize("module_name", MODULES)
def test_the_api_page_has_every_public_name_with_its_parameters(module_name):
    module = importlib.import_module(module_name)
    section = prose(DOCS / "api.md").split(f"\n## `{module_name}`\n")[1].split("\n## ")[0]
    rows = dict(re.findall(r"^\| \[`(\w+)`\]\(.*?\) \|(.*?)\|", section, re.MULTILINE))
    assert sorted(rows) == sorted(module.__all__)
    for name, cell in rows.items():
        if listed := re.search(r"`(.*?)`", cell):
            actual = list(inspect.signature(getattr(module, name)).parameters)
            if "and the decision" in cell:
                actual = [x for x in actual if x not in ("loss", "min_posterior", "reject_label")]
            assert re.findall(r"(?:^|, )\**(\w+)", listed[1]) == actual, name
