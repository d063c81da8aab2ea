"""Fuzz one reader with atheris: `python -m tests.fuzz.run TARGET FOLDER [CPU-SECONDS]`.

The folder keeps the corpus, and one input for each distinct failure. Copy those to `findings/`.
"""

import os
import sys
import time
import traceback
from pathlib import Path

import atheris

# Numba cannot compile instrumented bytecode.
with atheris.instrument_imports(include=["structpr"], exclude=["structpr.kernels"]):
    import structpr.model.model

    if sys.argv[1] == "saved":
        import structpr.features  # noqa: F401
    from tests.fuzz.targets import TARGETS, feed

name, folder, seconds = sys.argv[1], Path(sys.argv[2]), float([*sys.argv[3:], 600][0])
corpus, runs = folder / name, 0
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(TARGETS[name][1]()):
    (corpus / f"seed{number}").write_text(seed, "utf-8")
deadline = time.process_time() + seconds


def one_input(data):
    global runs
    runs, began, failure = runs + 1, time.process_time(), None
    try:
        feed(name, data)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        failure = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
    if failure or time.process_time() - began > 15:
        (folder / f"{name}-{failure or 'slow'}").write_bytes(data)
    if time.process_time() > deadline:
        print(f"{name}: {runs} inputs in {seconds:.0f} s", flush=True)
        os._exit(0)


atheris.Setup(
    [
        sys.argv[0],
        str(corpus),
        "-max_len=3000",
        "-rss_limit_mb=4000",
        f"-artifact_prefix={folder}/",
    ],
    one_input,
)
atheris.Fuzz()
