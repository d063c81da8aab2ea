"""Large lists beside the usual tools: `python benchmarks/lists.py [NAME...]`.

Each job also runs at a tenth and at ten times its size. `split` needs cutadapt on the path.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import measured
from timing import DATA, best_of, report

import structpr
from structpr.formats.files import open_text

FOLDER = Path(tempfile.mkdtemp())
LETTERS = "abcdefghijklmnopqrstuvwxyz"
VOWELS = "costs { substitute [aeiouy] -> [aeiouy]: 0.5; missing [e]: 0.75; extra [s]: 0.75 }"


def model_of(text):
    (FOLDER / "g.spr").write_text(text)
    return structpr.load(FOLDER / "g.spr")


def damaged(rng, text, symbols, edits, kinds=("substitute", "missing", "extra")):
    for _ in range(edits):
        at = rng.randrange(len(text) or 1)
        kind = rng.choice(kinds)
        new = "" if kind == "missing" else rng.choice(symbols.replace(text[at : at + 1], ""))
        text = text[:at] + new + text[at + (kind != "extra") :]
    return text


def word_list(size):
    """The shared words; beyond their number, also the front of one with the back of another."""
    text = next((DATA / "words").iterdir())
    with open_text(text) as file:
        words = sorted({x.lower() for x in file.read().split() if x.isascii() and x.isalpha()})
    rng = random.Random(0)
    chosen = dict.fromkeys(rng.sample(words, min(size, len(words))))
    while len(chosen) < size:
        front, back = rng.choices(words, k=2)
        chosen[front[: len(front) // 2 + 1] + back[len(back) // 2 :]] = None
    return list(chosen)


def words():
    from symspellpy import SymSpell, Verbosity
    from symspellpy.editdistance import DistanceAlgorithm, EditDistance

    for size in 7_344, 73_445, 734_450:
        rng = random.Random(1)
        entries = word_list(size)
        counts = rng.sample(range(1, 10 * size), size)
        rows = map("{},{}\n".format, entries, counts)
        (FOLDER / "words.csv").write_text("string,count\n" + "".join(rows))
        queries = [
            damaged(rng, x, LETTERS, rng.randrange(3)) for x in rng.choices(entries, k=20_000)
        ]
        peer = SymSpell(2, distance_comparer=EditDistance(DistanceAlgorithm.LEVENSHTEIN_FAST))
        for entry, count in zip(entries, counts, strict=True):
            peer.create_dictionary_entry(entry, count)

        def theirs(peer=peer, queries=queries):
            found = (peer.lookup(each, Verbosity.CLOSEST, 2) for each in queries)
            return [each[0].term if each else None for each in found]

        def ours(costs, queries=queries):
            grammar = f'max-distance 2; {costs}\npart word = etalons from "words.csv"; S -> word'
            model = model_of(grammar)
            return best_of(lambda: model.extract(queries, n_jobs=1)["word"].tolist())

        seconds, found = ours("")
        time, expected = best_of(theirs, 2, warm=False)
        differing = [(x, a, b) for x, a, b in zip(queries, found, expected, strict=True) if a != b]
        # symspellpy passes over some entries for the shortest words, and never finds a better one.
        count_of = dict(zip(entries, counts, strict=True))
        for query, own, other in differing:
            ranks = [(structpr.distance(x, query), -count_of[x]) for x in (own, other) if x]
            assert own is not None, (query, other)
            assert ranks[0] == min(ranks), (query, own, other)
        report(
            f"Nearest of {size:,} words ({len(differing)} differ)", seconds, "symspellpy", time, 10
        )
        print(f"  under per-symbol costs: {ours(VOWELS)[0] / seconds:.1f} times that time")


def barcodes(size, length=16):
    codes = np.random.default_rng(0).choice(4**length, size, replace=False)
    digits = codes[:, None] >> 2 * np.arange(length) & 3
    return np.frombuffer(b"ACGT", np.uint8)[digits].view(f"S{length}")[:, 0].astype(str).tolist()


def read_grammar(edits):
    return (
        "alphabet dna; costs { missing: inf; extra: inf; substitute: inf }\n"
        f'part cell = etalons from "cells.txt" {{ max-distance 1; costs {{ {edits} }} }}\n'
        "class read { Read -> cell .{12} }"
    )


def cells():
    for size in 70_000, 700_000, 7_000_000:
        rng = random.Random(1)
        codes = barcodes(size)
        (FOLDER / "cells.txt").write_text("\n".join(codes))
        known = set(codes)

        def reads(kinds, rng=rng, codes=codes):
            return [
                damaged(rng, code, "ACGT", rng.random() < 0.1, kinds)
                + "".join(rng.choices("ACGT", k=12))
                for code in rng.choices(codes, k=200_000)
            ]

        def corrected(code, known=known):
            if code in known:
                return code
            near = [
                other
                for at in range(16)
                for base in "ACGT"
                if base != code[at] and (other := code[:at] + base + code[at + 1 :]) in known
            ]
            return near[0] if len(near) == 1 else None

        def ours(edits, strings):
            model = model_of(read_grammar(edits))
            return best_of(lambda: model.extract(strings, n_jobs=1)["cell"].tolist())

        strings = reads(["substitute"])
        seconds, found = ours("substitute: 1", strings)
        time, expected = best_of(lambda x=strings, f=corrected: [f(each[:16]) for each in x])
        assert found == expected
        report(f"{size:,} barcodes in 200,000 reads, 1 mismatch", seconds, "a set", time, 5)
        any_kind = ours(
            "substitute: 1; missing: 1; extra: 1", reads(["substitute", "missing", "extra"])
        )
        print(f"  with 1 edit of any kind: {any_kind[0] / seconds:.1f} times that time")


def loading():
    for size in 300_000, 3_000_000, 20_000_000:
        codes = barcodes(size)
        (FOLDER / "cells.txt").write_text("\n".join(codes))
        (FOLDER / "g.spr").write_text(read_grammar("substitute: 1"))
        read = "N" + codes[-1][1:] + "A" * 12
        del codes
        command = "structpr", "classify", FOLDER / "g.spr", "-s", read, "--fields", "-j", 1
        seconds, peak = min(measured(*command, "-o", FOLDER / "rows.tsv") for _ in range(2))
        assert "\tok\t1\t" in (FOLDER / "rows.tsv").read_text()
        print(f"Loading {size:,} barcodes and repairing one read: {seconds:.1f} s, {peak:.0f} MB")


def read_names(tool, sample):
    return (FOLDER / tool / f"{sample}.fq").read_text().splitlines()[::4]


def split():
    rng = random.Random(1)
    codes = []
    for code in barcodes(5000, 10):  # at least 4 edits apart
        if len(codes) < 384 and (not codes or structpr.cdist(codes, [code]).min() >= 4):
            codes.append(code)
    (FOLDER / "codes.fa").write_text("".join(f">s{n}\n{x}\n" for n, x in enumerate(codes)))
    classes = "".join(f"class s{n} = /{code}.*/\n" for n, code in enumerate(codes))
    (FOLDER / "g.spr").write_text("alphabet dna; max-distance 1\n" + classes)
    tails = ["".join(rng.choices("ACGT", k=65)) for _ in range(1000)]
    block = []
    for number in range(100_000):
        read = damaged(rng, rng.choice(codes), "ACGT", rng.random() < 0.1) + rng.choice(tails)
        block.append(f"@read{number}\n{read}\n+\n{'I' * len(read)}\n")
    for copies in 1, 10, 100:
        with (FOLDER / "reads.fq").open("w") as file:
            file.writelines(["".join(block)] * copies)
        times = {}
        for tool in ("structpr", "cutadapt") * (2 if copies < 100 else 1):
            out = FOLDER / tool
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            options = ["classify", FOLDER / "g.spr", "--split", out, "-j", 1, "-o", "/dev/null"]
            if tool == "cutadapt":
                options = ["-e", 1, "-g", f"^file:{FOLDER}/codes.fa", "--action=none", "--quiet"]
                options += "-o", out / "{name}.fq"
            seconds, _ = measured(tool, *options, FOLDER / "reads.fq")
            times[tool] = min(seconds, times.get(tool, seconds))
        tied = set(read_names("structpr", "_tie"))  # cutadapt gives these to one of their samples
        for sample in (f"s{n}" for n in range(0, 384, 16)):
            expected = [name for name in read_names("cutadapt", sample) if name not in tied]
            assert read_names("structpr", sample) == expected
        work = f"Split {copies * len(block):,} reads by 384 barcodes"
        report(work, times["structpr"], "cutadapt", times["cutadapt"], 2)


if __name__ == "__main__":
    try:
        for name in sys.argv[1:] or ["words", "cells", "loading", "split"]:
            globals()[name]()
    finally:
        shutil.rmtree(FOLDER)
