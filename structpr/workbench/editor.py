"""The state of the language server: the open grammars, and their diagnostics."""

import asyncio
import os
import sys
import threading
from collections.abc import Coroutine, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types as lsp
from pygls.io_ import StdinAsyncReader, StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from structpr.core.diagnostics import Source, Span
from structpr.core.errors import StructprError
from structpr.dsl.names import Outline, with_imports
from structpr.dsl.syntax import make_source
from structpr.workbench.drafts import Draft, Finding, diagnose, stopped
from structpr.workbench.editor_positions import Positions
from structpr.workbench.worker import OutdatedError, Worker

_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}
_MOST_FOLDERS = 5000  # searched for files that import a class


class Editor(LanguageServer):
    def __init__(self, seconds: float) -> None:
        # Whole texts, since pygls misplaces a partial change after a form feed or U+2028.
        super().__init__("structpr", version("structpr"), lsp.TextDocumentSyncKind.Full)
        announce = cache(self._announce_compiling)
        # Generating strings can be slow, and must not hold up the diagnostics.
        self.checker, self.generator = Worker(seconds, announce), Worker(seconds, announce)
        self.last_sound: dict[str, str] = {}  # of each document, the latest text that loaded
        self._tasks: set[asyncio.Task[None]] = set()  # the event loop holds them only weakly

    def in_background(self, work: Coroutine[None, None, None]) -> None:
        """Start work that may be cut short. pygls prints a traceback if `exit` ends a handler."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def serve(self) -> int:
        """Answer on standard input and output until the editor leaves, and give the exit code.

        `start_io` would lose that code, close `sys.stdout`, and leave the workers to be cancelled.
        """
        requests = StdinAsyncReader(sys.stdin.buffer, self.thread_pool)
        with open(sys.stdout.fileno(), "wb", closefd=False) as answers:
            self.protocol.set_writer(StdoutWriter(answers))
            try:
                report = self.report_server_error
                await run_async(threading.Event(), requests, self.protocol, error_handler=report)
            except SystemExit as ending:  # which is how pygls obeys `exit`
                return int(ending.code or 0)
            finally:
                await self.checker.stop()
                await self.generator.stop()
        return 0

    def _announce_compiling(self) -> None:
        message = "structpr: compiling kernels for this machine, once"
        self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Info, message))

    def _documents(self) -> dict[Path, tuple[str, str]]:
        """The address and the text of each open file."""
        documents = self.workspace.text_documents.values()
        return {_path(each.uri).resolve(): (each.uri, each.source) for each in documents}

    def draft(self, uri: str) -> Draft:
        unsaved = {path: text for path, (at, text) in self._documents().items() if at != uri}
        return Draft(_path(uri), self.workspace.get_text_document(uri).source, unsaved)

    def positions(self, source: Source) -> Positions:
        _, text = self._documents().get(Path(source.name).resolve(), ("", ""))
        encoding = lsp.PositionEncodingKind(self.workspace.position_encoding or "utf-16").value
        return Positions(source, encoding, text.startswith("\ufeff"))

    def location(self, span: Span) -> lsp.Location:
        path = Path(span.source.name).resolve()
        uri, _ = self._documents().get(path, (from_fs_path(str(path)) or "", ""))
        return lsp.Location(uri, self.positions(span.source).range(span.start, span.end))

    def project(self, uri: str) -> list[Outline]:
        """A document, and each file that shares classes with it, in whichever direction."""
        draft = self.draft(uri)
        files = {each.path.resolve(): each for each in draft.outlines()}
        ours = set(files)
        roots = [_path(folder.uri) for folder in self.workspace.folders.values()]
        roots += [Path(self.workspace.root_path)] if self.workspace.root_path else []
        if not any(draft.path.is_relative_to(root) for root in roots):
            roots.append(draft.path.parent)
        reader = Draft(draft.path, "", {**draft.unsaved, draft.path.resolve(): draft.text})
        for path in dict.fromkeys([*draft.unsaved, *_grammar_files(roots)]):
            with suppress(OSError, RuntimeError, StructprError):
                if path.resolve() not in files and "import" in (text := reader.read(path)):
                    theirs = with_imports(Outline.of(make_source(str(path), text)), reader.read)
                    if any(each.path.resolve() in ours for each in theirs):
                        files = {each.path.resolve(): each for each in theirs} | files
        root = files.pop(draft.path.resolve())
        return [root, *files.values()]

    async def check(self, first: str | None = None) -> None:
        """Publish the diagnostics of a document, and of those that may import it."""
        # pygls keeps the future of every notification for ever, about 4 kB for each keystroke.
        # It has no public way to drop them, which is why pyproject.toml caps its version.
        futures = self.protocol._request_futures
        for key in [key for key, future in futures.items() if future.done()]:
            del futures[key]
        documents = self.workspace.text_documents.values()
        others = [each.uri for each in documents if each.uri != first and "import" in each.source]
        await asyncio.gather(*map(self._publish, [first, *others] if first else others))

    async def _publish(self, uri: str) -> None:
        if not (document := self.workspace.text_documents.get(unquote(uri))):
            return
        draft = self.draft(uri)
        edition = document.version
        try:
            verdict = await self.checker.run(uri, diagnose, draft, size=len(draft.text))
        except OutdatedError:
            return
        except StructprError as error:
            verdict = stopped(error)
        if self.workspace.text_documents.get(unquote(uri)) is not document:
            return
        if verdict.loads:
            self.last_sound[uri] = draft.text
        positions = self.positions(draft.source)
        diagnostics = [self._diagnostic(each, positions) for each in verdict.findings]
        self.text_document_publish_diagnostics(
            lsp.PublishDiagnosticsParams(uri, diagnostics, edition)
        )

    def _diagnostic(self, finding: Finding, positions: Positions) -> lsp.Diagnostic:
        found = finding.diagnostic
        related = None
        message = found.message + (f"\nhelp: {found.mend}" if found.mend else "")
        if finding.imported and found.span:
            related = [lsp.DiagnosticRelatedInformation(self.location(found.span), found.message)]
            message = f"in {Path(found.span.source.name).name}: {message}"
        return lsp.Diagnostic(
            positions.range(finding.start, finding.end),
            message,
            _SEVERITIES[found.severity],
            found.code,
            source="structpr",
            related_information=related,
        )


def _path(uri: str) -> Path:
    """A document that is not a file yet counts as one of the working folder."""
    return Path(to_fs_path(uri) or uri.rpartition(":")[2].lstrip("/") or "main").absolute()


def _grammar_files(roots: list[Path]) -> Iterator[Path]:
    for root in dict.fromkeys(roots):
        for folder, below, names in islice(os.walk(root), _MOST_FOLDERS):
            below[:] = sorted(name for name in below if not name.startswith("."))
            yield from (Path(folder, name) for name in sorted(names) if name.endswith(".spr"))
