"""Distances and repairs of long documents: `python benchmarks/documents.py [NAME...]`.

The documents are random JSON, whose values nest up to seven deep. Each repair is checked with
Python's own `json`, and against its distance. No document is timed twice.
"""

import csv
import json
import random
import string
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from timing import best_of, report

import structpr

GRAMMARS = Path(__file__).parents[1] / "grammars"
JSON = (GRAMMARS / "json.spr").read_text()
DAMAGED_JSON = (GRAMMARS / "damaged_json.spr").read_text()
NEAREST = f"decide nearest\n{JSON}"
# A child counts its parent's memory as its own, so a small process starts the command.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randrange(2, 9)))


def value(rng, depth):
    kind = rng.random() if depth else 1
    if kind < 0.25:
        return {word(rng): value(rng, depth - 1) for _ in range(rng.randrange(6))}
    if kind < 0.45:
        return [value(rng, depth - 1) for _ in range(rng.randrange(6))]
    number = rng.randrange(10 ** rng.randrange(1, 6))
    return rng.choice([word(rng), f"{word(rng)} {word(rng)}", number, number / 8, None, True])


def document(size, seed):
    """An array of objects, of a little more than `size` characters."""
    rng = random.Random(seed)
    records = []
    while size > 0:
        records.append(json.dumps({word(rng): value(rng, 5) for _ in range(4)}))
        size -= len(records[-1]) + 2
    return f"[{', '.join(records)}]"


def without(text, symbols, count, seed):
    places = [at for at, symbol in enumerate(text) if symbol in symbols]
    for at in sorted(random.Random(seed).sample(places, count), reverse=True):
        text = text[:at] + text[at + 1 :]
    return text


def repairs(work, grammar, texts, most=None):
    """Print the times to find each text's distance and repair. The first text only warms up."""
    model = structpr.loads(grammar)
    times = []
    for text in texts:
        began = time.perf_counter()
        explanation = model.explain(text)
        corrected = explanation.corrected
        times.append(time.perf_counter() - began)
        json.loads(corrected)
        assert abs(sum(edit.cost for edit in explanation.edits) - explanation.cost) < 1e-6
        assert most is None or explanation.cost <= most
    times = sorted(times[1:])
    figures = f"median {times[len(times) // 2] * 1e3:,.1f} ms | worst {times[-1] * 1e3:,.1f} ms"
    print(f"| {work} | {figures} of {len(times)} |", flush=True)


def valid():
    warnings.filterwarnings("ignore", ".*`decide exact` ignores")
    for name, grammar, sizes in (
        ("json.spr", JSON, (600_000, 10_000_000)),
        ("damaged_json.spr", DAMAGED_JSON, (600_000,)),
    ):
        model = structpr.loads(grammar)
        for size in sizes:
            texts = [document(size, 0)]
            exact, labels = best_of(lambda: model.classify(texts, decide="exact").labels)  # noqa: B023
            nearest, found = best_of(lambda: model.classify(texts, decide="nearest"))  # noqa: B023
            assert (found[0].label, found[0].score) == (labels[0], 0)
            times = f"nearest {nearest * 1e3:,.1f} ms | exact {exact * 1e3:,.1f} ms"
            print(f"| Valid, {size:,} bytes, {name} | {times} | {nearest / exact:.2f}× |")


def brackets():
    for count in 3, 6:
        texts = [without(document(100_000, seed), "[]{}", count, seed) for seed in range(10)]
        repairs(f"100 kB, {count} lost brackets", NEAREST, texts, count)


def cut():
    texts = [document(5000, seed)[:4000] for seed in range(22)]
    repairs("4 kB, cut short", NEAREST, texts)
    repairs("4 kB, cut short, damaged_json.spr", DAMAGED_JSON, texts)


def local():
    for count in 30, 300, 3000:
        records = [{"id": i, "name": f"n{i}", "ok": None, "t": [1, 2]} for i in range(count + 3)]
        texts = [repr(records[first : first + count]) for first in range(4)]
        repairs(f"Python's repr of {count} records, damaged_json.spr", DAMAGED_JSON, texts)


def small():
    """Many short documents, beside a repairer that guesses and knows only JSON."""
    from json_repair import repair_json

    rng = random.Random(0)
    values = [{word(rng): value(rng, 1) for _ in range(3)} for _ in range(1000)]
    model = structpr.loads(DAMAGED_JSON)
    for name, texts in ("valid", map(json.dumps, values)), ("Python's repr", map(repr, values)):
        texts = list(texts)
        ours, mended = best_of(
            lambda texts=texts: [each.corrected for each in model.explain_all(texts, n_jobs=1)]
        )
        theirs, guessed = best_of(lambda texts=texts: list(map(repair_json, texts)))
        assert list(map(json.loads, mended)) == values
        right = sum(json.loads(text) == meant for text, meant in zip(guessed, values, strict=True))
        report(f"1,000 short documents, {name}", ours, f"json-repair, {right} right", theirs, 2)


def long_edits():
    texts = [without(document(100_000, seed), "[]{},:", 3, seed) for seed in range(4)]
    for costs in "swap: 1", "gap: 0.5":
        repairs(f"100 kB, 3 lost symbols, {costs}", f"costs {{ {costs} }}\n{JSON}", texts, 4.5)


def explained(work, grammar, text, most):
    """Print the peak memory of `classify --explain`, once a short text has compiled its kernels."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("class.spr", "in.txt", "out.csv")]
        files[0].write_text(grammar)
        command = [sys.executable, "-m", "structpr", "classify", *files[:2], "--explain"]
        for each in text[:3000], text:
            files[1].write_text(each + "\n")
            files[2].unlink(missing_ok=True)
            began = time.perf_counter()
            peak = subprocess.check_output([sys.executable, "-c", PEAK, *command, "-o", files[2]])
        seconds = time.perf_counter() - began
        csv.field_size_limit(2 * len(text))
        (row,) = csv.DictReader(files[2].read_text().splitlines())
    assert float(row["cost"]) <= most
    assert (row["corrected"] == text) == (most == 0)
    assert row["corrected"] in structpr.loads(grammar)[row["nearest"]]
    print(f"| --explain, 10 MB, {work} | {int(peak) / 1024:.0f} MB | {seconds:.1f} s |")


def memory():
    text = document(10_000_000, 0)
    explained("valid JSON", NEAREST, text, 0)
    for at in 1_000_000, 4_000_000, 9_000_000:
        text = text[:at] + text[at:].replace("]", "", 1)
    explained("JSON with 3 lost brackets", NEAREST, text, 3)


def regular_memory():
    rng = random.Random(0)
    grammar = "decide nearest\nclass pairs = /([a-z]+=[0-9]+;)*/"
    text = "".join(f"{word(rng)}={rng.randrange(1000)};" for _ in range(1_011_000))
    explained("valid, regular", grammar, text, 0)
    for at in 1_000_000, 4_000_000, 9_000_000:
        text = text[:at] + text[at:].replace("=", "", 1)
    explained("3 errors, regular", grammar, text, 3)


if __name__ == "__main__":
    everything = "valid brackets cut local small long_edits memory regular_memory"
    for name in sys.argv[1:] or everything.split():
        globals()[name]()
