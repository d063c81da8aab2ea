"""The real process, when things around it go wrong."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import structpr

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, fork and /dev/full")

COMMAND = [sys.executable, "-m", "structpr"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.spr").write_text("class x = /a+/")
    Path("many.txt").write_text("aaa\n" * 300_000)
    structpr.load("g.spr").predict(["a"])  # so that the kernels are on disk


def quiet(text):
    return [line for line in text.splitlines() if "compiling kernels" not in line]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_a_long_kernel(name):
    number = signal.Signals[name]
    Path("g.spr").write_text(f'costs {{ missing: 2 }}; S -> ("{"ab" * 3000}")+')
    Path("out.tsv").write_text("kept")
    Path("long.txt").write_text("c" * 50_000_000)
    process = subprocess.Popen(
        [*COMMAND, "classify", "g.spr", "long.txt", "-o", "out.tsv"],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        **PIPES,
    )
    try:
        while not list(Path().glob(".structpr-*")) and process.poll() is None:
            time.sleep(0.05)
        time.sleep(2)
        process.send_signal(number)
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert (process.returncode, "Traceback" in errors) == (128 + number, False)
    assert (Path("out.tsv").read_text(), list(Path().glob(".structpr-*"))) == ("kept", [])


def splitting(hangup):
    """A command that waits for more input, with drafts of its rows and of its split."""
    process = subprocess.Popen(
        [*COMMAND, "classify", "g.spr", "--split", "out", "-o", "rows.tsv"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, hangup),
        **PIPES,
    )
    while len(list(Path().rglob(".structpr-*"))) < 2 and process.poll() is None:
        time.sleep(0.05)
    return process


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(name):
    with splitting(signal.SIG_DFL) as process:
        process.send_signal(signal.Signals[name])
        assert process.wait(60) == 128 + signal.Signals[name]
    assert {path.name for path in Path().rglob("*")} == {"g.spr", "many.txt", "out"}


def test_nohup_is_respected():
    with splitting(signal.SIG_IGN) as process:
        process.send_signal(signal.SIGHUP)
        process.communicate("aa\n", timeout=120)
    assert (process.returncode, Path("out/x.txt").read_text()) == (0, "aa\n")


@pytest.mark.parametrize(
    "arguments", [["classify", "g.spr", "many.txt"], ["generate", "g.spr", "-n", "9999"]]
)
def test_a_reader_that_leaves_early(arguments):
    with subprocess.Popen([*COMMAND, *arguments], **PIPES) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert quiet(process.stderr.read()) == []
    assert process.returncode == 141


@pytest.mark.parametrize("arguments", [["many.txt"], ["-s", "a"], ["-s", "a", "-o", "/dev/full"]])
def test_a_full_disk(arguments):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "classify", "g.spr", *arguments]
        done = subprocess.run(command, env=environment, **PIPES | {"stdout": full})
    (message,) = quiet(done.stderr)
    assert (done.returncode, "No space left on device" in message) == (2, True)


def test_nowhere_to_cache_kernels():
    """As in a read-only installation. Root may write anywhere, so Numba is told to look nowhere."""
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    script = "import structpr; print(structpr.distance('ab', 'b'))"
    done = subprocess.run([sys.executable, "-c", script], env=environment, **PIPES)
    assert (done.stdout, done.stderr) == ("1.0\n", "")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_model_that_has_used_threads_works_after_a_fork():
    model, strings = structpr.loads("max-distance 1; class x = /a+/"), ["aab", "bb"] * 50_000
    expected = model.predict(strings, n_jobs=2).tolist()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(model.predict(strings, n_jobs=2).tolist() != expected)
    )
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_the_hash_seed_changes_no_byte():
    grammars = Path(__file__).parents[2] / "grammars"
    script = f"""
import structpr, itertools
for name, string in ("orders", "pack ship"), ("arithmetic", "(1+*"), ("tokens", "1e"):
    model = structpr.load({str(grammars)!r} + f"/{{name}}.spr")
    first, found = model[model.classes[0]], model.explain(string)
    print(model.dumps(), found.edits, found.tree)
    print(first.chomsky_normal_form(), first.correcting_grammar())
    print(list(itertools.islice(first.sample(1), 5)))
    print(name == "arithmetic" or model.moore().to_grammar())
"""
    outputs = {
        subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": seed},
            check=True,
            **PIPES,
        ).stdout
        for seed in "12"
    }
    assert len(outputs) == 1
