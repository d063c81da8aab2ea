"""The command line as a process: `python benchmarks/commands.py [NAME...]`.

`stream` writes 2 GB to the temporary folder, and `cluster` starts Dask on loopback.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from parsing import RNA
from timing import best_of, report

import structpr

GRAMMARS = Path(__file__).parents[1] / "grammars"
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
    seconds, output = best_of(
        lambda: run(sys.executable, "-S", "-c", PEAK, *command), 1, warm=False
    )
    return seconds, int(output.split()[-1]) / 1024


def start(folder):
    bare = folder / "bare.py"
    bare.write_text("import numba\n@numba.njit(cache=True)\ndef f(x):\n    return x + 1\nf(1)\n")
    commands = {
        "a bare cached Numba call": [sys.executable, bare],
        "`--help`": ["structpr", "--help"],
        "`classify`, nearest": ["structpr", "classify", GRAMMARS / "beats.spr", "-s", "udfudd"],
        "`classify`, exact": ["structpr", "classify", GRAMMARS / "tokens.spr", "-s", "1.5"],
        "`classify`, context-free": [
            "structpr",
            "classify",
            GRAMMARS / "arithmetic.spr",
            "-s",
            "(1+2",
        ],
    }
    for number, (name, command) in enumerate(commands.items()):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"cache{number}")}
        cold, warm = (
            best_of(lambda c=command, e=environment: run(*c, env=e), n, warm=False)[0]
            for n in (1, 5)
        )
        print(f"| {name} | {cold:.2f} s | {warm:.2f} s |", flush=True)


def stream(folder):
    rng = random.Random(0)
    rows = np.frombuffer(b"ACGT", np.uint8)[
        np.random.default_rng(0).integers(0, 4, (1_000_000, 100))
    ]
    strings = rows.view("S100")[:, 0].astype(str).tolist()
    motifs = ("".join(rng.choices("ACGT", k=8)) for _ in range(20))
    (folder / "exact.spr").write_text(
        "\n".join(f"class m{n} = /.*{m}.*/" for n, m in enumerate(motifs))
    )
    texts = {
        "txt": "\n".join([*strings, ""]),
        "fa": "".join(f">r{n}\n{s}\n" for n, s in enumerate(strings)),
    }
    for suffix, text in texts.items():
        for copies in (1, 10):
            with (folder / f"{copies}.{suffix}").open("w") as file:
                file.writelines([text] * copies)
        for grammar in (folder / "exact.spr", GRAMMARS / "adapters.spr"):
            model = structpr.load(grammar)
            python = best_of(lambda model=model: model.predict(strings))[0] * 10
            (_, small), (seconds, peak) = (
                measured(
                    "structpr", "classify", grammar, folder / f"{copies}.{suffix}", "-o", os.devnull
                )
                for copies in (1, 10)
            )
            memory = f"{small:.0f} MB | {peak:.0f} MB"
            print(
                f"| {grammar.name}, .{suffix} | {python:.2f} s | {seconds:.2f} "
                f"s | {python / seconds:.2f} | {memory} |",
                flush=True,
            )


def cluster(folder):
    from distributed import LocalCluster

    rng = random.Random(1)
    (folder / "rna.spr").write_text(RNA)
    (folder / "rna.txt").write_text(
        "".join("".join(rng.choices("acgu", k=120)) + "\n" for _ in range(40_000))
    )
    times, outputs = [], set()
    for workers in (1, 2):
        with LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as local:
            command = (
                "structpr",
                "classify",
                folder / "rna.spr",
                folder / "rna.txt",
                "--scheduler",
                local.scheduler_address,
            )
            seconds, output = best_of(lambda command=command: run(*command), 1, warm=False)
        times.append(seconds)
        outputs.add(output)
    assert len(outputs) == 1
    report(
        "40,000 strings of 120 under the RNA grammar, two workers",
        times[1],
        "one worker",
        times[0],
        1.6,
    )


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
    for name in sys.argv[1:] or ["start", "stream", "cluster", "interrupt"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[name](Path(scratch))
