"""Fields beside `regex`, Polars and Arrow: `python benchmarks/fields.py [NAME...]`."""

import os

os.environ["POLARS_MAX_THREADS"] = "1"

import gzip
import random
import sys
import tempfile
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import regex
from commands import measured
from timing import DATA, best_of, report

import structpr

GRAMMARS = Path(__file__).parents[1] / "grammars"
LINKER = "GAGTGATTGCTTGTGACGCCTT"
NAMES = "cell1", "cell2", "umi"
LINE = (
    r"(?P<host>[0-9.]+) - (?P<user>[a-z-]+) \[(?P<time>[^\]]+)\] "
    r"(?P<method>[A-Z]+) (?P<path>[^ ]+) (?P<code>[0-9]{3})"
)


def indrop_reads():
    with gzip.open(DATA / "reads" / "indrop_R1.fastq.gz", "rt") as file:
        return file.read().splitlines()[1::4]


def reads():
    """The second figure is for reads that the model has not met, after as many others."""
    text = (GRAMMARS / "indrop.spr").read_text()
    text = text.replace("costs { substitute: 1 }", "costs { substitute: 1; missing: 1; extra: 1 }")
    pattern = regex.compile(
        rf"(?b)(?P<cell1>.{{8,12}})(?:{LINKER}){{e<=2}}(?P<cell2>.{{8}})(?P<umi>.{{6}})TTT.*"
    )
    every = indrop_reads()

    def ours(model, strings):
        fields = model.extract(strings, n_jobs=1)
        return [fields[name].tolist() for name in NAMES]

    def theirs(strings):
        matches = list(map(pattern.fullmatch, strings))
        return [[match and match[name] for match in matches] for name in NAMES]

    model = structpr.loads(text)
    seconds, found = best_of(lambda: ours(model, every), 7)
    peer, expected = best_of(lambda: theirs(every), 7)
    rows = list(zip(zip(*found, strict=True), zip(*expected, strict=True), strict=True))
    assert all(a[0] is not None for a, b in rows if b[0] is not None)
    costs = model.extract(every)["score"]
    assert all(a == b for (a, b), cost in zip(rows, costs, strict=True) if cost == 0)
    missed = sum(a != b and b[0] is None for a, b in rows)
    print(f"regex misses {missed} reads, and {sum(a != b for a, b in rows) - missed} ties differ")
    report("Fields of 10,000 inDrop reads", seconds, "regex", peer, 2)
    times = []
    for _ in range(5):
        model = structpr.loads(text)
        ours(model, every[:5000])
        times.append(best_of(lambda model=model: ours(model, every[5000:]), 1, warm=False)[0])
    report(
        "5,000 that are new to it", min(times), "regex", best_of(lambda: theirs(every[5000:]))[0], 2
    )


def log_lines(count):
    rng = random.Random(0)
    words = ["index", "img", "api", "v2", "users", "search", "a.png", "report.pdf"]
    codes = [200] * 40 + [404] * 9 + ["x"]
    return [
        f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)} - "
        f"{rng.choice(['-', 'admin', 'guest'])} [{rng.randrange(1, 29):02}/Oct/2026:"
        f"{rng.randrange(24):02}:{rng.randrange(60):02}] {rng.choice(['GET', 'POST'])} "
        f"/{'/'.join(rng.choices(words, k=rng.randrange(1, 4)))} {rng.choice(codes)}"
        for _ in range(count)
    ]


def columns():
    pa.set_cpu_count(1)
    model = structpr.loads(f"class line = /{LINE}/")
    for count in 10_000, 1_000_000:
        column = pl.Series(log_lines(count))
        array = column.to_arrow()
        anchored = f"^{LINE}$"
        seconds, frame = best_of(lambda x=column: model.extract(x, n_jobs=1).to_polars())
        peers = {
            "Polars": best_of(lambda x=column, y=anchored: x.str.extract_groups(y)),
            "Arrow": best_of(lambda x=array, y=anchored: pc.extract_regex(x, y)),
        }
        assert frame.select(model.fields).equals(peers["Polars"][1].struct.unnest())
        name = min(peers, key=lambda each: peers[each][0])
        report(f"Six exact fields of {count:,} lines", seconds, name, peers[name][0], 2)
    for pattern in LINE, r".*users/[a-z]+\.pdf.*", r"10\.1[0-9]*\..*POST.*404":
        one = structpr.loads(f"class c = /{pattern.replace('/', '[/]')}/")
        inner = pattern[2:-2] if pattern.startswith(".*") else f"^{pattern}$"
        seconds, found = best_of(lambda x=one: x.accepts(column, n_jobs=1)[:, 0])
        peer, expected = best_of(lambda x=inner: column.str.contains(x))
        assert (found == expected.to_numpy()).all()
        report(f"One pattern, `{pattern:.30}`", seconds, "Polars", peer, 1)


def explanations():
    rng = random.Random(0)
    model = structpr.load(GRAMMARS / "dates.spr")
    dates = [f"20{rng.randrange(100):02}-{rng.randrange(1, 13):02}-17" for _ in range(20_000)]
    dates = [each.replace("0", "O", rng.randrange(3)) for each in dates]
    cyclic = structpr.loads("decide nearest; class c = /(GATTACA|ACG[ACGT]{6}TT|C+AGGCTAGGCTA)+/")
    far = ["".join(rng.choices("ACGT", k=100)) for _ in range(2000)]
    for name, own, strings in ("dates", model, dates), ("far strings of 100", cyclic, far):
        seconds, _ = best_of(lambda x=own, y=strings: [e.edits for e in x.explain_all(y, n_jobs=1)])
        print(f"explain_all, {name}: {seconds / len(strings) * 1e6:.1f} µs a string")
    seconds, _ = best_of(lambda: model.extract(dates, n_jobs=1).to_polars())
    print(f"extract, dates: {seconds / len(dates) * 1e6:.2f} µs a string")


def stream():
    text = gzip.decompress((DATA / "reads" / "indrop_R1.fastq.gz").read_bytes())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "reads.fq"
        for copies in 1, 30, 300:
            path.write_bytes(text * copies)
            command = "structpr", "classify", GRAMMARS / "indrop.spr", path, "--fields"
            seconds, peak = measured(*command, "-o", Path(folder) / "rows.tsv")
            print(f"classify --fields, {copies * 10_000:,} reads: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["reads", "columns", "explanations", "stream"]:
        globals()[name]()
