"""Alignments and discovery beside r4pm and pm4py, on one core.

Usage: python benchmarks/processes.py [alignments] [a42] [events] [discovery] [--data FOLDER]

Both sides start from a loaded model and log, and each aligns a distinct trace once. Where a tree
comes without a net, r4pm gets the net that pm4py makes of it.
"""

import argparse
import os
import random
import sys
import tempfile
import warnings
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from timing import DATA, best_of, report

import structpr
from structpr.formats.events import read_events
from structpr.learn import InductiveMiner

os.environ["RAYON_NUM_THREADS"] = "1"
os.environ["PM4PY_SHOW_PROGRESS_BAR"] = "False"


def traces_of(folder, name):
    return read_events(folder / f"{name}.xes.gz").strings


def aligned(model, traces):
    """The cost and the moves of each distinct trace."""
    distinct = list(dict.fromkeys(map(tuple, traces)))
    explained = model.explain_all(distinct, n_jobs=1)
    return {each.string: (each.cost, each.alignment) for each in explained}


def peer(folder, name, traces):
    """A function that has r4pm align some traces."""
    import pm4py
    import polars as pl
    import r4pm
    from r4pm import bindings, petri_net

    if (folder / f"{name}.pnml").exists():
        net = petri_net.from_pm4py(*pm4py.read_pnml(str(folder / f"{name}.pnml"), True))
    else:
        tree = pm4py.read_ptml(str(folder / f"{name}.ptml"))
        net = petri_net.from_pm4py(*pm4py.convert_to_petri_net(tree))
    rows = [(str(case), event) for case, trace in enumerate(traces) for event in trace]
    frame = pl.DataFrame(rows, ["case:concept:name", "concept:name"], orient="row")
    projection = bindings.log_to_activity_projection(r4pm.import_item_from_df("EventLog", frame))
    return lambda: bindings.align_variants(net, projection)


def check(ours, theirs):
    """r4pm may give a trace up."""
    done = [each for each in theirs if "Ok" in each["result"]]
    assert done
    for each in done:
        assert ours[tuple(each["activities"])][0] == each["result"]["Ok"]["cost"]
    if len(done) < len(theirs):
        print(f"r4pm gave up {len(theirs) - len(done)} of {len(theirs)} distinct traces")


def alignments(folder):
    for name, target in ("permits", 10), ("sepsis", 3), ("receipt", 3), ("a22", 3):
        traces = traces_of(folder, name)
        path = folder / f"{name}.ptml"
        model = structpr.load(path)
        ours, found = best_of(lambda m=model, t=traces: aligned(m, t), 5)
        theirs, expected = best_of(peer(folder, name, traces))
        check(found, expected)
        report(f"Costs and moves, `{name}`", ours, "r4pm", theirs, target)
        fresh = best_of(lambda p=path, t=traces: aligned(structpr.load(p), t))[0]
        whole = best_of(lambda m=model, t=traces: m.conformance(t, n_jobs=1).moves)[0]
        print(f"With loading {fresh * 1e3:.0f} ms; `conformance` with moves {whole * 1e3:.0f} ms")


def a42(folder):
    traces = traces_of(folder, "a42")
    for suffix in "ptml", "pnml":
        path = folder / f"a42.{suffix}"
        seconds, found = best_of(lambda p=path: aligned(structpr.load(p), traces))
        total = sum(found[tuple(each)][0] for each in traces)
        print(f"a42.{suffix}, loading and {len(traces):,} traces: {seconds:.2f} s, cost {total:g}")
    few = traces[:8]
    model = structpr.load(path)
    theirs, expected = best_of(peer(folder, "a42", few), 1, warm=False)
    check(found, expected)
    ours = best_of(lambda: aligned(model, few))[0]
    print(f"The first 8 traces: {ours * 1e3:.1f} ms, and in r4pm {theirs * 1e3:,.0f} ms")


def events(folder):
    """Cases of `permits`, interleaved over a year."""
    from commands import measured

    rng = random.Random(0)
    traces = traces_of(folder, "permits")
    rows = []
    while len(rows) < 1_000_000:
        case = len(rows)
        seconds = rng.randrange(30_000_000)
        for event in rng.choice(traces):
            seconds += rng.randrange(1, 90_000)
            rows.append((seconds, case, event))
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log.csv")
        with log.open("w", encoding="utf-8") as file:
            file.write("case,activity,timestamp\n")
            for seconds, case, event in sorted(rows):
                file.write(f"{case},{event},{datetime(2024, 1, 1) + timedelta(seconds=seconds)}\n")
        output = Path(scratch, "rows.tsv")
        command = [sys.executable, "-m", "structpr", "classify", folder / "permits.ptml", log]
        runs = [measured(*command, "--events", "-j", "1", "-o", output) for _ in range(3)]
        assert output.read_text("utf-8").count("\n") == 1 + len({case for _, case, _ in rows})
    seconds, megabytes = min(runs)
    print(f"{len(rows):,} events from CSV: {seconds:.2f} s, {megabytes:.0f} MB (3 s, 400 MB)")


def discovery(folder):
    import pm4py

    traces = traces_of(folder, "permits")
    labels = ["permits"] * len(traces)
    log = pm4py.read_xes(str(folder / "permits.xes.gz"), return_legacy_log_object=True)
    for noise in 0.0, 0.2:
        ours, miner = best_of(lambda n=noise: InductiveMiner(n).fit(traces, labels))
        discover = partial(pm4py.discover_process_tree_inductive, log, noise)
        theirs, tree = best_of(discover, 3 if noise else 1, warm=False)
        report(f"Discovery on `permits`, noise {noise}", ours, "pm4py", theirs, 10)
        with tempfile.TemporaryDirectory() as scratch:
            pm4py.write_ptml(tree, str(Path(scratch, "found.ptml")))
            models = miner.model_, structpr.load(Path(scratch, "found.ptml"))
        fitness = [each.conformance(traces, n_jobs=1).summary().mean_fitness for each in models]
        assert noise or fitness == [1, 1]
        print(f"Mean fitness of the log: {fitness[0]:.4f}, and with pm4py's tree {fitness[1]:.4f}")


JOBS = {job.__name__: job for job in (alignments, a42, events, discovery)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="|".join(JOBS))
    parser.add_argument("--data", type=Path, default=DATA)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for job in arguments.jobs or JOBS:
        JOBS[job](arguments.data / "processes")
