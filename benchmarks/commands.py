"""The command line as a process: `python benchmarks/commands.py [NAME...]`.

`lines` and `fasta` each write 1 GB to the temporary folder, or COPIES tenths of that. `cluster`
and `uncut` start Dask on loopback, and need two cores.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from parsing import RNA
from timing import best_of, compile_package, report
from xopen import xopen

import structpr

GRAMMARS = Path(__file__).parents[1] / "grammars"
SEQUENCES = GRAMMARS.with_name("examples") / "sequences"
# The head of a file, and a record with its number, its string and its qualities.
LAYOUTS = {
    "txt": ("", "{1}\n"),
    "fa": ("", ">r{0}\n{1}\n"),
    "fq": ("", "@r{0}\n{1}\n+\n{2}\n"),
    "csv": ("id,string\n", "r{0},{1}\n"),
    "jsonl": ("", '{{"id": "r{0}", "string": "{1}"}}\n'),
}
PEAK = (
    "import os, sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, "
    "sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
)


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), capture_output=True, check=True, **options
    ).stdout


def measured(*command):
    """Seconds and peak megabytes, through a small parent whose own memory does not matter."""
    seconds, output = best_of(lambda: run(sys.executable, "-S", "-c", PEAK, *command), 3, False)
    return seconds, int(output.split()[-1]) / 1024


def classes_in(rows):
    return [row.split("\t")[1] or None for row in rows.decode().splitlines()[1:]]


def start(folder):
    bare = folder / "bare.py"
    bare.write_text("import numba\n@numba.njit(cache=True)\ndef f(x):\n    return x + 1\nf(1)\n")
    words = "".join(f"w{number},{number % 7}\n" for number in range(3000))
    (folder / "words.csv").write_text(f"word,count\n{words}")
    speller = folder / "speller.spr"
    speller.write_text('max-distance 1; part word = etalons from "words.csv"; S -> word')
    read = "TGAAGCACGAGTGATTGCTTGTGACGCCTTCCAGATGTNAACGTTTTTTT"
    ours = {
        "`--help`": "--help",
        "`classify`, exact": "classify tokens.spr -s 1.5",
        "`classify`, nearest": "classify beats.spr -s udfudd",
        "`classify`, context-free": "classify arithmetic.spr -s (1+2",
        "`explain`, context-free": "explain arithmetic.spr (1+2",
        "`explain`, regular": "explain beats.spr udfudd",
        "`explain`, with fields that tie": "explain dates.spr 2O24-13-01",
        "`--explain`, long JSON": f"classify damaged_json.spr -s {'[1,2],' * 200} --explain",
        "`classify --fields`": f"classify indrop.spr -s {read} --fields",
        "The same, with a tie": "classify dates.spr -s 2024-13-01 --fields",
        "The same, with a long list": f"classify {speller} -s x1234 --fields",
        "`classify`, an event log": f"classify orders.spr {SEQUENCES}/orders.csv --events",
        "`search`, a motif": f"search crispr.spr {SEQUENCES}/lambda.fa",
        "`search`, many motifs": f"search {SEQUENCES}/enzymes.fa {SEQUENCES}/lambda.fa",
        "`learn --encode auto`": f"learn {SEQUENCES.parent}/learning/bumps.csv --encode auto",
    }
    commands = {"a bare cached Numba call": [sys.executable, bare]}
    commands |= {name: ["structpr", *line.split()] for name, line in ours.items()}
    for number, (name, command) in enumerate(commands.items()):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"cache{number}")}
        cold, warm = (
            best_of(lambda c=command, e=environment: run(*c, env=e, cwd=GRAMMARS), n, warm=False)[0]
            for n in (1, 3)
        )
        print(f"| {name} | {cold:.2f} s | {warm:.2f} s |", flush=True)


def reads_and_motifs(folder, count):
    """Random reads of 100 bases, and the file of 20 classes that each hold a motif."""
    rng = random.Random(0)
    codes = np.random.default_rng(0).integers(0, 4, (count, 100), np.uint8)
    strings = np.frombuffer(b"ACGT", np.uint8)[codes].view("S100")[:, 0].astype(str).tolist()
    motifs = ("".join(rng.choices("ACGT", k=8)) for _ in range(20))
    grammar = folder / "exact.spr"
    grammar.write_text("\n".join(f"class m{n} = /.*{m}.*/" for n, m in enumerate(motifs)))
    return strings, grammar


def written(strings, suffix):
    head, record = LAYOUTS[suffix]
    return head + "".join(record.format(n, x, "I" * len(x)) for n, x in enumerate(strings))


def stream(folder, suffix):
    """The whole command beside `predict` on a list, with its peak memory for 0.1 GB and for all."""
    copies = int(os.environ.get("COPIES", "10"))
    strings, exact = reads_and_motifs(folder, 1_000_000)
    text = written(strings, suffix)
    small, large = folder / f"small.{suffix}", folder / f"large.{suffix}"
    small.write_text(text)
    with large.open("w") as file:
        file.writelines([text] * copies)
        file.flush()
        os.fsync(file.fileno())
    for grammar in (exact, GRAMMARS / "adapters.spr"):
        python, answers = best_of(partial(structpr.load(grammar).predict, strings))
        python *= copies
        assert classes_in(run("structpr", "classify", grammar, small)) == answers.tolist()
        (_, least), (seconds, peak) = (
            measured("structpr", "classify", grammar, path, "-o", os.devnull)
            for path in (small, large)
        )
        times = f"{python:.2f} s | {seconds:.2f} s | {python / seconds:.2f}"
        print(
            f"| {grammar.name}, .{suffix} | {times} | {least:.0f} MB | {peak:.0f} MB |", flush=True
        )


def lines(folder):
    stream(folder, "txt")


def fasta(folder):
    stream(folder, "fa")


def formats(folder):
    """Half a million reads in each format, classified exactly into TSV."""
    strings, grammar = reads_and_motifs(folder, 500_000)
    answers = structpr.load(grammar).predict(strings).tolist()
    for suffix in [*LAYOUTS, "fq.gz"]:
        path = folder / f"reads.{suffix}"
        with xopen(path, "w", threads=0) as file:
            file.write(written(strings, suffix.removesuffix(".gz")))
        seconds, rows = best_of(partial(run, "structpr", "classify", grammar, path), 2, False)
        assert classes_in(rows) == answers
        print(f"| .{suffix} | {seconds:.2f} s |", flush=True)
        path.unlink()


def on_workers(folder, name, count):
    from distributed import LocalCluster

    rng = random.Random(1)
    (folder / "rna.spr").write_text(RNA)
    strings = ["".join(rng.choices("acgu", k=120)) for _ in range(count)]
    with xopen(folder / name, "w", threads=0) as file:
        file.write(written(strings, name.split(".")[1]))
    command = ["structpr", "classify", folder / "rna.spr"]
    run(*command, "-s", strings[0])
    times, outputs = [], set()
    for workers in (1, 2):
        with LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as local:
            job = partial(run, *command, folder / name, "--scheduler", local.scheduler_address)
            seconds, output = best_of(job, 1, warm=False)
        times.append(seconds)
        outputs.add(output)
    assert len(outputs) == 1
    work = f"{count:,} strings of 120 in {name} under the RNA grammar, two workers"
    report(work, times[1], "one worker", times[0], 1.6)


def cluster(folder):
    on_workers(folder, "rna.txt", 40_000)


def uncut(folder):
    """A compressed table, which only the client can cut into parts."""
    on_workers(folder, "rna.csv.gz", 40_000)


def interrupt(folder):
    """From Ctrl-C to the end of the process, while a kernel runs or is being compiled."""
    (folder / "slow.spr").write_text(f'costs {{ missing: 2 }}; S -> ("{"ab" * 3000}")+')
    (folder / "long.txt").write_text("c" * 20_000_000)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    for wait in (1.5, 6):
        command = ["structpr", "classify", folder / "slow.spr", folder / "long.txt"]
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
            time.sleep(wait)
            process.send_signal(signal.SIGINT)
            seconds, code = best_of(process.wait, 1, warm=False)
        print(f"Ctrl-C after {wait} s: ended {seconds:.2f} s later with {code}")


if __name__ == "__main__":
    compile_package()
    parts = ["start", "lines", "fasta", "formats", "cluster", "uncut", "interrupt"]
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[name](Path(scratch))
