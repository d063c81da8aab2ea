"""Inputs that once brought out an error that is not ours. A file's name begins with its target."""

from pathlib import Path

import pytest

import structpr
from tests.fuzz.targets import TARGETS

FINDINGS = sorted(Path(__file__).with_name("findings").iterdir())


@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: path.name)
def test_it_is_refused_by_one_of_our_errors(path):
    read, _ = TARGETS[path.name.partition("-")[0]]
    with pytest.raises(structpr.StructprError):
        read(path.read_bytes())
