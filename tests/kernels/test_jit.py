"""The cache on disk, seen from fresh processes."""

import os
import subprocess
import sys

import pytest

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


@pytest.fixture
def run(tmp_path):
    """Run the program, and give what it printed and whether it compiled."""
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(*names, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, tmp_path / "program.py", *names]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout.split(), "compiling" in done.stderr

    return run


def test_two_processors_share_no_file(run, tmp_path):
    assert run("min_plus") == (["2.0"], True)
    own = {path: path.read_bytes() for path in (tmp_path / "cache").rglob("*.nb?")}
    assert run("min_plus", NUMBA_CPU_NAME="generic") == (["2.0"], True)
    assert len(list((tmp_path / "cache").rglob("*.nb?"))) == 2 * len(own) > 0
    assert own == {path: path.read_bytes() for path in own}


def test_variants_do_not_collide_and_a_damaged_cache_heals(run, tmp_path):
    assert run("min_plus") == (["2.0"], True)
    assert run("sum_product") == (["5.0"], True)
    assert run("sum_product", "min_plus") == (["5.0", "2.0"], False)
    for path in (tmp_path / "cache").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert run("min_plus") == (["2.0"], True)
    run("min_plus")
    assert run("min_plus") == (["2.0"], False)


def test_a_cached_kernel_runs_without_the_rest_of_the_compiler(run, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM + 'print("scipy.linalg" in sys.modules)')
    assert run("min_plus")[1]
    assert run("min_plus") == (["2.0", "False"], False)
