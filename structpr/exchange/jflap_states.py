"""What all machines in JFLAP's files share: states, and the ends of transitions."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from xml.etree.ElementTree import Element

from structpr.core.alphabet import nfc
from structpr.core.errors import InputError, StructprWarning
from structpr.core.symbols import quote
from structpr.grammar.rules import claim_name


def text_of(element: Element, tag: str) -> str:
    return nfc(element.findtext(tag) or "")


def fault(element: Element, message: str) -> InputError:
    return InputError(f"line {element.get('line')}: {message}")


def caution(
    file: str, element: Element, text: str, mend: str, meaning: str = "read letter for letter"
) -> None:
    """Warn of a text that people type in JFLAP with another meaning in mind."""
    message = f"line {element.get('line')}: as in JFLAP, {quote(text)} is {meaning}"
    warnings.warn(f"{file}: {message}; {mend}", StructprWarning, stacklevel=2)


class States:
    """The states of one machine under distinct names, the initial one first."""

    def __init__(self, found: Iterable[Element], taken: set[str], prefix: str = "") -> None:
        elements = sorted(found, key=lambda each: each.find("initial") is None)
        starts = sum(each.find("initial") is not None for each in elements)
        if starts != 1:
            raise InputError(f"the machine has {starts or 'no'} initial states; it needs one")
        self.elements: dict[str, Element] = {}
        self._names: dict[str, str] = {}
        for element in elements:
            key = element.get("id", "").strip()
            if key in self._names:
                raise fault(element, f"a second state has the id {quote(key)}")
            self._names[key] = claim_name(prefix + nfc(element.get("name") or f"q{key}"), taken)
            self.elements[self._names[key]] = element
        self.start = next(iter(self.elements))
        self.finals = [x for x, each in self.elements.items() if each.find("final") is not None]

    def positions(self) -> dict[str, tuple[float, float]]:
        found: dict[str, tuple[float, float]] = {}
        for name, element in self.elements.items():
            with suppress(ValueError):  # JFLAP, too, finds such a state a place itself.
                found[name] = float(text_of(element, "x")), float(text_of(element, "y"))
        return found

    def ends(self, transition: Element) -> tuple[str, str]:
        source, target = (text_of(transition, end).strip() for end in ("from", "to"))
        for key in source, target:
            if key not in self._names:
                raise fault(transition, f"no state has the id {quote(key)}")
        return self._names[source], self._names[target]
