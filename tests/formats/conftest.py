import io
import logging
import sys

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def pipe(monkeypatch):
    """Put text or bytes on standard input."""

    def feed(content):
        data = content if isinstance(content, bytes) else content.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"

    return feed


@pytest.fixture
def notes(caplog):
    """The lines for standard error so far, without the file's name."""
    caplog.set_level(logging.INFO, "structpr.notes")
    return lambda: [message.rpartition(": ")[2] for message in caplog.messages]
