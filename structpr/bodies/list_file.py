"""A class whose etalons are listed in another file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

from structpr.bodies.etalons import Etalons
from structpr.classes.body import Body
from structpr.classes.listing import Listing
from structpr.core.alphabet import Alphabet, String
from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.core.limits import limit
from structpr.core.symbols import quote
from structpr.formats.lists import read_list
from structpr.grammar.notation import with_settings

# An editor reads the grammar anew at each keystroke, while its last model is still alive.
_read: WeakValueDictionary[object, ListFile] = WeakValueDictionary()


@dataclass(frozen=True)
class ListFile(Etalons):
    """Two are equal if they were read from one file in one state."""

    strings: Sequence[String] = field(compare=False)
    counts: Floats | None = field(compare=False)
    stamp: tuple[Path, int, int]  # the file's full name, its size and when it was written
    written: str = field(compare=False)  # how grammar text is to name it

    @staticmethod
    def read(path: Path, alphabet: Alphabet) -> ListFile:
        if not path.is_file():
            raise InputError(
                f"{path}: {'it is not a' if path.exists() else 'there is no such'} file"
            )
        status = path.stat()
        stamp = path.resolve(), status.st_size, status.st_mtime_ns
        key = stamp, alphabet, limit("entries")
        if (known := _read.get(key)) is None:
            strings, counts = read_list(path, alphabet)
            known = _read[key] = ListFile(strings, alphabet, counts, stamp, stamp[0].as_posix())
        return known

    @cached_property
    def listed(self) -> Listing:
        return Listing.of(self.strings, self.alphabet, self.counts)

    def listing(self, etalons: Sequence[String]) -> Body:
        return Etalons(tuple(etalons), self.alphabet)

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        return with_settings([f"{head} = etalons from {quote(self.written)}"], settings)

    def seen_from(self, folder: Path) -> Body:
        path = self.stamp[0]
        if not path.is_relative_to(folder.resolve()):
            return self
        return replace(self, written=path.relative_to(folder.resolve()).as_posix())
