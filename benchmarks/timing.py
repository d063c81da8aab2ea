"""What the benchmarks share: a timer, and a row of the results table."""

import compileall
import time
from importlib.util import find_spec
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"


def best_of(work, repeats=3, warm=True):
    """The least wall time of `work()` in seconds, and its answer."""
    if warm:
        work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - began)
    return min(times), answer


def report(work, ours, peer, theirs, target):
    """Print one Markdown row: the work, our time, the peer, its time, the ratio and the target."""
    times = f"{ours * 1e3:,.3f} ms | {peer} | {theirs * 1e3:,.3f} ms"
    print(f"| {work} | {times} | {theirs / ours:,.1f}× | {target}× |", flush=True)


def compile_package():
    """Write structpr's bytecode, as installing does. Without it each process would compile it."""
    compileall.compile_dir(find_spec("structpr").submodule_search_locations[0], quiet=1)
