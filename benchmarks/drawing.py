"""Drawing and converting: `python benchmarks/drawing.py [DATA]`. It needs the `bench` extra."""

import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import nltk
import psutil
from timing import DATA, best_of, report

import structpr

COMMAND = [sys.executable, "-m", "structpr"]
LOAD = "import nltk, sys; nltk.CFG.fromstring(open(sys.argv[1], encoding='latin-1').read())"


def run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def peak_megabytes(*command):
    """Of the command and its children together, sampled every 5 ms."""
    quiet = subprocess.DEVNULL
    process, peak = psutil.Popen(list(map(str, command)), stdout=quiet, stderr=quiet), 0
    while process.poll() is None:
        try:
            family = [process, *process.children()]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.005)
    return peak / 1e6


def random_machine(states, symbols, seed=0):
    """A complete DFA whose arcs go anywhere, which is the hardest kind to lay out."""
    choose = random.Random(seed).randrange
    arcs = [
        f'p{state} -> p{choose(states) if index else (state + 1) % states}: "{symbol}"'
        for state in range(states)
        for index, symbol in enumerate(symbols)
    ]
    return f"class x = automaton {{ start p0; final p0; {'; '.join(arcs)} }}"


def drawing(folder):
    for symbols, extension in (("ab", "svg"), ("abcd", "svg"), ("abcd", "png")):
        grammar = folder / "machine.spr"
        grammar.write_text(random_machine(30, symbols))
        assert structpr.load(grammar).moore().n_states == 30
        draw = [*COMMAND, "draw", grammar, "-o", folder / f"machine.{extension}"]
        ours, _ = best_of(lambda draw=draw: run(*draw))
        theirs, _ = best_of(lambda file=grammar: run(*COMMAND, "classify", file, "-s", "ab"))
        work = f"30 states, {len(symbols)} symbols, {extension} ({peak_megabytes(*draw):.0f} MB)"
        report(work, ours, "`classify`", theirs, 0.5)


def converting(folder, source):
    loaded, _ = best_of(lambda: nltk.CFG.fromstring(source.read_text("latin-1")), 2)
    started, _ = best_of(lambda: run(sys.executable, "-c", LOAD, source), 2, warm=False)
    for extension in ("spr", "cfg", "jff", "graphml"):
        output = folder / f"out.{extension}"
        ours, _ = best_of(
            lambda to=output: structpr.convert(source, to, encoding="latin-1"), 2, False
        )
        report(f"CommandTalk to .{extension}, in Python", ours, "NLTK loading it", loaded, 0.5)
        command = [*COMMAND, "convert", source, "-o", output]
        ours, _ = best_of(lambda command=command: run(*command), 2, warm=False)
        work = f"The same, as a command ({peak_megabytes(*command):.0f} MB)"
        report(work, ours, "NLTK, with its start", started, 0.5)


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    data = Path(sys.argv[1]) if sys.argv[1:] else DATA
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        drawing(Path(name))
        converting(Path(name), data / "grammars" / "commandtalk.cfg")
