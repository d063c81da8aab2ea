"""Inputs that once brought out a hang or a foreign error. A file's name begins with its target."""

from pathlib import Path

import pytest

from tests.fuzz.targets import feed

FINDINGS = Path(__file__).with_name("findings")


@pytest.mark.parametrize(
    ("name", "loads"),
    {
        "att-tiny-weight": True,
        "regex-template-flag": False,
        "saved-huge-degree": True,
        "saved-huge-steps": False,
        "saved-huge-expansion": False,
        "saved-huge-width": False,
    }.items(),
)
def test_finding(name, loads):
    assert feed(name.partition("-")[0], (FINDINGS / name).read_bytes()) == loads
