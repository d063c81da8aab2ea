"""What the page sends with a request. Each kind of request reads the fields that it needs."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Question:
    page: str = ""  # tells tabs apart, so that one does not cancel another's work
    text: str = ""
    at: int = 0  # the offset of the cursor or of the pointer in the text
    revision: str = ""  # of the file on disk that the text began as
    strings: list[str] = field(default_factory=list)  # the trials; for a diagram, the one to trace
    shown: str = "auto"  # "auto", "all" or "class"
    name: str = ""  # the class to show, or with "auto" the one at the cursor
    near: str = ""  # the nonterminal or state whose rule has the cursor
    form: str = "auto"
    step: int = -1  # of the traced string, up to which its way is marked; -1 is the last
    whole: bool = False  # draw all of a large machine
    format: str = "svg"

    @staticmethod
    def read(fields: object) -> Question:
        """From JSON. Raises `ValueError`."""
        defaults = vars(Question())
        if not isinstance(fields, dict):
            raise ValueError("it must be an object")
        for name, value in fields.items():
            if name not in defaults or type(value) is not type(defaults[name]):
                raise ValueError(f"{name!r:.40} is unknown, or of the wrong type")
        question = Question(**fields)
        for text in (question.text, *question.strings):
            if not isinstance(text, str):
                raise ValueError("each of the strings must be a text")
            text.encode()  # half a surrogate pair could not be saved
        if not 0 <= question.at <= len(question.text):
            raise ValueError("the offset is outside the text")
        if question.revision and "text" not in fields:
            raise ValueError("there is no text to save")
        return question
