"""A package whose import is put off."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from structpr.core.lazy import defer


def test_threads_that_want_a_deferred_package_all_get_the_whole_of_it(tmp_path, monkeypatch):
    (tmp_path / "slow_package").mkdir()
    text = "import time\nfrom . import part\ntime.sleep(0.05)\nanswer = part.answer"
    (tmp_path / "slow_package" / "__init__.py").write_text(text)
    (tmp_path / "slow_package" / "part.py").write_text("answer = 42")
    monkeypatch.syspath_prepend(tmp_path)
    defer("slow_package")
    package = sys.modules["slow_package"]
    assert "slow_package.part" not in sys.modules
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: package.answer, range(4))) == [42] * 4
    with pytest.raises(AttributeError, match="other"):
        _ = package.other
