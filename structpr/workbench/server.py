"""The workbench's web application: one page, and the JSON requests that it makes."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from structpr.core.errors import InputError, StructprError
from structpr.core.limits import check_limit
from structpr.dsl.grammar_files import ChangedError, read_exactly, replace_text
from structpr.dsl.syntax import make_source, respelt
from structpr.workbench import answers, page_diagrams
from structpr.workbench.drafts import Draft
from structpr.workbench.questions import Question
from structpr.workbench.worker import OutdatedError, Worker


class Workbench:
    def __init__(self, path: Path, seconds: float, examples: list[Path]) -> None:
        if path.is_file():
            read_exactly(path)
        elif path.exists():
            raise InputError(f"{path}: it is not a file")
        elif not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent} to create it in")
        self.examples = examples
        self.path = path.absolute()
        self.folder = path.parent.resolve()
        # Pictures and trial strings can be slow, and must not hold up the diagnostics.
        self.checker, self.painter = Worker(seconds), Worker(seconds)

    def app(self, prefix: str) -> Starlette:
        @asynccontextmanager
        async def lifespan(_: Starlette) -> AsyncIterator[None]:
            starting = asyncio.gather(self.checker.start(), self.painter.start())
            yield
            await starting
            await asyncio.gather(self.checker.stop(), self.painter.stop())

        def job(worker: Worker, work: Callable[[Draft, Question], object]) -> Route:
            async def answer(question: Question) -> object:
                draft = Draft(self.path, question.text, folder=self.folder)
                topic = question.page, work
                return await worker.run(topic, work, draft, question, size=len(draft.text))

            return _route(work.__name__, answer)

        routes = [
            _route("file", self._file),
            _route("status", self._status),
            _route("examples", self._examples),
            _route("save", self._save),
            job(self.checker, answers.check),
            job(self.checker, answers.formatted),
            job(self.checker, answers.choices),
            job(self.painter, answers.sample),
            job(self.painter, answers.colours),
            job(self.painter, answers.differences),
            job(self.painter, answers.verdicts),
            job(self.painter, answers.trials),
            job(self.painter, answers.descriptions),
            job(self.painter, page_diagrams.diagram),
            job(self.painter, page_diagrams.download),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ]
        return Starlette(routes=[Mount(prefix, routes=routes)], lifespan=lifespan)

    def _stored(self) -> str | None:
        return read_exactly(self.path) if self.path.exists() else None

    async def _status(self, _: Question) -> object:
        return {"compiling": self.checker.compiling}

    async def _examples(self, _: Question) -> object:
        return {"texts": {path.stem: path.read_text("utf-8") for path in self.examples}}

    async def _file(self, _: Question) -> object:
        stored = self._stored()
        text = make_source("", stored or "").text
        # The browser keeps drafts under this, so that none is offered for another file.
        key = hashlib.sha256(bytes(self.folder / self.path.name)).hexdigest()
        return {"name": self.path.name, "id": key, "text": text, "revision": _revision(stored)}

    async def _save(self, question: Question) -> object:
        stored = self._stored()
        if _revision(stored) != question.revision:
            raise ChangedError(f"{self.path.name} has changed on disk")
        text = respelt(make_source("", question.text).text, stored or "")
        check_limit("file_size", len(text.encode()), "the text")
        replace_text(self.path, stored, text)
        return {"revision": _revision(text)}


def _revision(stored: str | None) -> str:
    return "absent" if stored is None else hashlib.sha256(stored.encode()).hexdigest()


def _route(name: str, answer: Callable[[Question], Awaitable[object]]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            return _json(await answer(await _question(request)))
        except (OutdatedError, ClientDisconnect):
            return _json({"outdated": True})
        except ChangedError as error:
            return _json({"error": str(error), "changed": True}, 409)
        except StructprError as error:
            return _json({"error": str(error)}, 422)

    return Route(f"/{name}", endpoint, methods=["POST"])


async def _question(request: Request) -> Question:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        check_limit("file_size", len(body) // 2, "the request")  # JSON's escapes need room
    try:
        return Question.read(json.loads(body))
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request is malformed: {error}") from None


def _json(content: object, status: int = 200) -> Response:
    return Response(
        json.dumps(content, separators=(",", ":")), status, media_type="application/json"
    )
