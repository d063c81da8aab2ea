import io
import logging
import sys
import warnings
from typing import NamedTuple

import pytest

from structpr.cli.main import run


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [line.split("\t") for line in self.out.splitlines()]


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs `structpr` in this process, in an empty folder, after writing any `files` there."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, stdin=b"", files=None):
        for name, content in (files or {}).items():
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        monkeypatch.setattr(sys, "argv", ["structpr", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with warnings.catch_warnings(action="default"), pytest.raises(SystemExit) as ended:
            run()
        logging.getLogger("structpr.compiling").handlers.clear()
        out, err = capfd.readouterr()
        said = [line for line in err.splitlines(keepends=True) if "compiling kernels" not in line]
        return Outcome(ended.value.code or 0, out, "".join(said))

    return invoke
