"""Learning from signals and logs, beside aeon: python benchmarks/signals.py [WORK...]

The works are errors, times and anomalies; all by default. aeon needs an older Numba than structpr,
so it runs in an environment of its own, whose interpreter --aeon names.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import DATA, report

SETS = ["GunPoint", "ECG200", "OSULeaf", "ArrowHead", "ItalyPowerDemand", "PickupGestureWiimoteZ"]
ONE_CORE = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")


def part(data, name, which):
    folder = data / "series"
    return next(p for end in ("txt", "ts") if (p := folder / f"{name}_{which}.{end}").exists())


def read(path):
    """The series and their labels, for all sides alike and outside the timing."""
    if path.suffix == ".txt":
        table = np.loadtxt(path)
        return list(table[:, 1:]), table[:, 0].astype(int)
    rows = [line.split(":") for line in path.read_text().partition("@data")[2].split()]
    return [np.array(row[0].split(","), float) for row in rows], np.array([row[1] for row in rows])


def by_structpr(train, labels, test):
    from structpr.learn import Auto
    from structpr.primitives import Cosines

    return Auto(encoders=[Cosines()], n_jobs=1).fit(train, labels).predict(test)


def by_peer(classifier, train, labels, test):
    """aeon takes series of one length, so the shorter ones are padded with zeros."""
    length = max(map(len, train + test))
    train, test = (np.array([np.pad(x, (0, length - len(x))) for x in xs]) for xs in (train, test))
    return classifier(random_state=0, n_jobs=1).fit(train, labels).predict(test)


def by_weasel(*parts):
    from aeon.classification.dictionary_based import WEASEL_V2

    return by_peer(WEASEL_V2, *parts)


def by_minirocket(*parts):
    from aeon.classification.convolution_based import MiniRocketClassifier

    return by_peer(MiniRocketClassifier, *parts)


SIDES = {"structpr": by_structpr, "WEASEL 2": by_weasel, "MiniRocket": by_minirocket}


def run_side(side, data):
    """Learn and classify all sets twice: with imports and compilation, and then warm."""
    sets = [(*read(part(data, name, "TRAIN")), *read(part(data, name, "TEST"))) for name in SETS]
    seconds = []
    for _ in range(2):
        began = time.perf_counter()
        errors = [np.mean(SIDES[side](*each[:3]) != each[3]) for each in sets]
        seconds.append(time.perf_counter() - began)
    print(json.dumps({"errors": errors, "cold": seconds[0], "warm": seconds[1]}))


def times(given):
    found = {}
    for side in SIDES:
        python = sys.executable if side == "structpr" else given.aeon
        with tempfile.TemporaryDirectory() as cache:
            line = [python, __file__, "--side", side, "--data", str(given.data)]
            settings = os.environ | ONE_CORE | {"NUMBA_CACHE_DIR": cache}
            done = subprocess.run(line, env=settings, stdout=subprocess.PIPE, check=True)
        found[side] = json.loads(done.stdout.splitlines()[-1])
        print_errors(side, found[side]["errors"])
    for start, target in ("warm", 2), ("cold", 5):
        ours = found["structpr"][start]
        report(f"six sets, {start}", ours, "WEASEL 2", found["WEASEL 2"][start], target)
        print(f"  MiniRocket takes {found['MiniRocket'][start]:.1f} s")


def print_errors(title, errors):
    cells = "  ".join(f"{name} {error:.1%}" for name, error in zip(SETS, errors, strict=True))
    print(f"{title}: mean error {np.mean(errors):.2%};  {cells}", flush=True)


def command(*arguments):
    line = [sys.executable, "-m", "structpr", *map(str, arguments)]
    done = subprocess.run(line, env=os.environ | ONE_CORE, capture_output=True, check=True)
    return done.stdout.decode()


def learn_and_test(data, name, *options):
    """The error and the lines of the model, by the commands."""
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.spr")
        command("learn", part(data, name, "TRAIN"), "--encode", "auto", *options, "-o", model)
        tested = command("evaluate", model, part(data, name, "TEST"), "--format", "jsonl")
        return 1 - json.loads(tested)["accuracy"], model.read_text("utf-8").count("\n")


def errors(given):
    began = time.perf_counter()
    full, _ = zip(*(learn_and_test(given.data, name) for name in SETS), strict=True)
    print_errors(f"--encode auto, 12 commands in {time.perf_counter() - began:.0f} s", full)
    limited = "--set", "lines=100"
    small, lines = zip(*(learn_and_test(given.data, name, *limited) for name in SETS), strict=True)
    print_errors(f"at most {max(lines)} lines", small)
    near = sum(round(own - whole, 9) <= 0.05 for own, whole in zip(small, full, strict=True))
    print(f"  within 5 points of the full model on {near} of {len(SETS)} sets; target 4")
    print(f"BasicMotions, six channels: error {learn_and_test(given.data, 'BasicMotions')[0]:.1%}")


def anomalies(given):
    from sklearn.metrics import roc_auc_score

    logs = given.data / "logs"
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.spr")
        command("learn", "--normal", logs / "hdfs_normal.txt", "--alphabet", "words", "-o", model)
        options = "--label", "label", "--format", "jsonl"
        text = command("classify", model, logs / "hdfs_test.tsv", *options)
    rows = [json.loads(line) for line in text.splitlines()]
    odd = np.array([row["label"] != "normal" for row in rows])
    rejected = np.array([row["status"] == "rejected" for row in rows])
    print(
        f"HDFS: {rejected[odd].sum():,} of {odd.sum():,} anomalies found "
        f"({rejected[odd].mean():.2%}), with {rejected[~odd].sum()} false alarms of "
        f"{(~odd).sum():,} ({rejected[~odd].mean():.2%}); area under the ROC curve "
        f"{roc_auc_score(odd, [row['score'] for row in rows]):.4f}; target 99% with at most 1%"
    )


WORKS = [errors, times, anomalies]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--aeon", default=sys.executable, help="A Python that has aeon.")
    parser.add_argument("--side", choices=SIDES, help="Run just this side, and print JSON.")
    given = parser.parse_args()
    if given.side:
        run_side(given.side, given.data)
    for work in () if given.side else WORKS:
        if work.__name__ in given.works or not given.works:
            work(given)
