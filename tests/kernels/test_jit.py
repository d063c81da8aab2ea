"""The cache on disk, seen from fresh processes."""

import os
import subprocess
import sys

PROGRAM = """
import logging, sys
import numpy as np
from structpr.kernels.jit import kernel
from structpr.kernels.lanes import Ring
from structpr.kernels.semirings import plus

@kernel
def total(ring, values):
    return plus(ring, values[0], values[1])

logging.basicConfig(level=logging.INFO)
for name in sys.argv[1:]:
    print(total(Ring.of(name, np.float64, scalar=True), np.array([2.0, 3.0])))
"""


def test_variants_do_not_collide_and_a_damaged_cache_heals(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(*names):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "program.py", *names]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout.split(), "compiling" in done.stderr

    assert run("min_plus") == (["2.0"], True)
    assert run("sum_product") == (["5.0"], True)
    assert run("sum_product", "min_plus") == (["5.0", "2.0"], False)
    for path in (tmp_path / "cache").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert run("min_plus") == (["2.0"], True)
    run("min_plus")
    assert run("min_plus") == (["2.0"], False)
