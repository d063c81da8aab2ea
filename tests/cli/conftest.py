import io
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
        out, err = capfd.readouterr()
        said = [line for line in err.splitlines(keepends=True) if "compiling kernels" not in line]
        return Outcome(ended.value.code or 0, out, "".join(said))

    return invoke


@pytest.fixture
def desk(tmp_path):
    """Fills the folder with a file of every kind. Calling the fixture gives what it then holds."""
    numbers = "".join(f"{n % 7},{n * n % 5},{'xy'[n % 2]}\n" for n in range(30))
    files = {
        "g.spr": "class liver = /a+/; class lung = /b+/",
        "m.spr": 'S -> "a" S "b" | ε',
        "top.spr": 'import "lib.spr"',
        "lib.spr": "class x = /a+/",
        "sax.spr": "encode sax { segments: 2 }; class x = /.*/",
        "tree.spr": 'objects trees; class x = etalons "{a}" "{b}"',
        "words.spr": 'symbols words; max-distance 2; S -> "open" "pay" "close"',
        "n.att": "0 1 z\n1\n",
        "n.syms": "<eps> 0\nz 7\n",
        "n.cfg": "S -> 'a'",
        "a.fa": ">one\naa\n>two\nbb\n",
        "b.fa": ">three\naaa\n",
        "a.txt": "aa\nbb\n",
        "t.tsv": "label\tstring\n" + "".join(f"x\t{'a' * n}\ny\t{'b' * n}\n" for n in (1, 2, 3)),
        "series.csv": "label,a,b,c,d\nx,1,2,3,4\ny,4,3,2,1\n",
        "log.csv": "case,activity,time\n1,open,2024-01-01\n1,close,2024-01-02\n",
        "f.csv": "a,b,class\n" + numbers,
        "f2.csv": "a,b,class\n" + numbers,
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    return lambda: {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
