"""The learners against their targets: python benchmarks/learning.py [WORK...] [--data FOLDER]

The works are chromosomes, splice, series, merging, abbadingo, encoders and memory; all by default.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from timing import DATA, best_of, report

import structpr
from structpr import learn, primitives
from structpr.formats.records import read_labelled


def command(*arguments):
    """The wall time of a `structpr` command, and its output."""
    began, line = time.perf_counter(), [sys.executable, "-m", "structpr", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, done


def learn_and_test(train, test, *options):
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.spr")
        learning, learnt = command("learn", train, *options, "-o", model)
        testing, tested = command("evaluate", model, test, "--format", "jsonl")
    result = json.loads(tested.stdout)
    print(
        f"{train.name} -> {test.name}: {result['samples'] - result['correct']} errors of "
        f"{result['samples']} ({1 - result['accuracy']:.2%}); learn {learning:.1f} s, "
        f"evaluate {testing:.1f} s; {learnt.stderr.splitlines()[-1]}",
        flush=True,
    )
    return 1 - result["accuracy"]


def chromosomes(data):
    halves = [data / "chromosomes" / f"{half}.tsv" for half in "ab"]
    errors = learn_and_test(*halves), learn_and_test(*halves[::-1])
    print(f"chromosomes: mean error {np.mean(errors):.2%}")


def splice(data):
    rows = [line.split(",") for line in (data / "splice/splice.data").read_text().splitlines()]
    labels = {}
    for label, _, string in rows:
        labels.setdefault(string.strip(), label)
    began = time.perf_counter()
    result = learn.cross_validate(learn.Auto(), list(labels), list(labels.values()), folds=10)
    print(
        f"splice: accuracy {result.accuracy:.2%} on {result.samples} strings, "
        f"{result.rejected} rejected, in {time.perf_counter() - began:.0f} s"
    )


def series(data):
    for name in ("GunPoint", "ECG200"):
        parts = (data / "series" / f"{name}_{part}.txt" for part in ("TRAIN", "TEST"))
        learn_and_test(*parts, "--encode", "sax")


def random_target(seed, n_states=30, n_strings=5000, symbols="abcd", longest=20):
    """A machine whose states are all reachable, and distinct strings with its labels."""
    rng = random.Random(seed)
    arcs = {}
    for state in range(1, n_states):
        arcs[rng.choice([(s, x) for s in range(state) for x in symbols if (s, x) not in arcs])] = (
            state
        )
    arcs = {(s, x): rng.randrange(n_states) for s in range(n_states) for x in symbols} | arcs
    finals, labelled = [rng.random() < 0.5 for _ in range(n_states)], {}
    while len(labelled) < n_strings:
        string, state = "".join(rng.choices(symbols, k=rng.randint(1, longest))), 0
        for symbol in string:
            state = arcs[state, symbol]
        labelled[string] = finals[state]
    return language(0, arcs, [s for s in range(n_states) if finals[s]]), labelled


def language(start, arcs, finals):
    lines = [f"start q{start}", *(f"final q{state}" for state in finals)]
    lines += [f'q{source} -> q{target}: "{symbol}"' for (source, symbol), target in arcs.items()]
    return structpr.loads(f"class c = automaton {{ {'; '.join(lines)} }}")["c"].automaton()


def merging(data):
    """With long strings and with short ones, which RPNI needs to recover a target."""
    from aalpy.learning_algs import run_EDSM, run_RPNI

    for longest, seed in product((20, 8), range(3)):
        target, labelled = random_target(seed, longest=longest)
        for method, peer in (("edsm", run_EDSM), ("rpni", run_RPNI)):
            fit = partial(learn.StateMerging(method).fit, list(labelled), list(labelled.values()))
            ours, learner = best_of(fit)
            pairs = [(tuple(string), label) for string, label in labelled.items()]
            theirs, dfa = best_of(partial(peer, pairs, "dfa", print_info=False), 1, warm=False)
            number = {state: index for index, state in enumerate(dfa.states)}
            arcs = {(number[s], x): number[t] for s in number for x, t in s.transitions.items()}
            finals = [number[state] for state in number if state.is_accepting]
            found = (
                learner.model_["True"].automaton(),
                language(number[dfa.initial_state], arcs, finals),
            )
            recovered = " and ".join(str(each.equivalent(target)) for each in found)
            report(
                f"{method}, up to {longest}, seed {seed}; recovered: {recovered}",
                ours,
                "AALpy",
                theirs,
                50,
            )


def abbadingo(data):
    records = read_labelled(data / "dfa/abbadingo_A.train")
    strings, labels = np.array(records.strings), np.array(records.labels)
    held = np.random.default_rng(0).permutation(len(labels)) < len(labels) // 10
    for learner in (learn.StateMerging(), learn.Auto()):
        seconds, _ = best_of(partial(learner.fit, strings[~held], labels[~held]), 1)
        print(
            f"Abbadingo A, {learner}: accuracy {learner.score(strings[held], labels[held]):.2%} "
            f"on {held.sum()} strings, {learner.model_.moore().n_states} states, {seconds:.2f} s"
        )


def encoders(data):
    from pyts.approximation import PiecewiseAggregateApproximation, SymbolicAggregateApproximation
    from pyts.preprocessing import StandardScaler
    from sklearn.pipeline import make_pipeline

    table = np.random.default_rng(0).normal(size=(20_000, 256)).cumsum(axis=1)
    steps = StandardScaler(), PiecewiseAggregateApproximation(16)
    peer = make_pipeline(*steps, SymbolicAggregateApproximation(5, "normal", False))
    ours, strings = best_of(lambda: primitives.SAX(16, 5).fit_transform(table))
    theirs, letters = best_of(lambda: list(map("".join, peer.fit_transform(table).tolist())))
    report(f"SAX, 20,000 series of 256; same: {strings == letters}", ours, "pyts", theirs, 2)


def peak_memory(method):
    """Two classes of 100,000 strings of 100 in all, which a machine of 6 states tells apart."""
    codes = np.random.default_rng(0).integers(0, 4, (100_000, 100), np.uint8)
    strings = np.frombuffer(b"ACGT", np.uint8)[codes].view("S100").ravel().astype(str).tolist()
    labels = (codes[:, -1] == 0) | (codes[:, -2] == 1)
    began = time.perf_counter()
    learn.METHODS[method]().fit(strings, labels).model_.dumps()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{method}: {peak:.2f} GB, {time.perf_counter() - began:.1f} s", flush=True)


def memory(data):
    for method in ("auto", "edsm", "rpni", "k-testable", "alergia", "left-to-right", "nearest"):
        subprocess.run([sys.executable, __file__, "--peak", method], check=True)


WORKS = [chromosomes, splice, series, merging, abbadingo, encoders, memory]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--peak", help="Measure the memory of just this method.")
    given = parser.parse_args()
    if given.peak:
        peak_memory(given.peak)
    for work in () if given.peak else WORKS:
        if work.__name__ in given.works or not given.works:
            work(given.data)
