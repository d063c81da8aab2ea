"""Inputs that once brought out an error that is not ours. A file's name begins with its target."""

from pathlib import Path

import pytest

from tests.fuzz.targets import feed

FINDINGS = Path(__file__).with_name("findings")


@pytest.mark.parametrize(
    ("name", "loads"), {"att-tiny-weight": True, "regex-template-flag": False}.items()
)
def test_finding(name, loads):
    assert feed(name.partition("-")[0], (FINDINGS / name).read_bytes()) == loads
