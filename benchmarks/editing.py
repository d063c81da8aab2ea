"""The delays after a keystroke in a file of 200 rules, Format of 1,000 lines, and memory.

    python benchmarks/editing.py [lsp] [page] [format] [memory]

The servers are driven as in the tests: by pygls's client, and by headless Chromium.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from lsprotocol import types as lsp
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from structpr.dsl.formatter import format_text
from tests.workbench.drivers import editing, launch_browser, serving

KEYSTROKES, WARM_UP = 40, 5
FORMATS = 10
MARK = "#"  # the terminal of the first rule that each keystroke replaces
PAUSE = 0.1  # between the end of one keystroke's work and the next keystroke

# In the page: the milliseconds from a key's press until each part has changed and is laid out.
STOPWATCH = """() => {
  const changed = (node) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      observer.disconnect();
      document.body.offsetHeight;
      resolve(performance.now() - pressed);
    });
    observer.observe(node, { childList: true });
  });
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true });
  const picture = document.getElementById("picture").shadowRoot;
  window.delays = Promise.all([changed(document.getElementById("summary")), changed(picture)]);
}"""

PASTE = """(text) => {
  const area = Object.assign(document.getElementById("text"), { value: text });
  area.dispatchEvent(new Event("input"));
}"""
# From a click on Format until the frame with the new text has been painted.
FORMAT_WATCH = """() => new Promise((resolve) => {
  const area = document.getElementById("text");
  const began = performance.now();
  const painted = () => setTimeout(() => resolve([performance.now() - began, area.value]));
  area.addEventListener("input", () => requestAnimationFrame(painted), { once: true });
  document.getElementById("format").click();
})"""


def grammar(n_classes, nested=False, size=200):
    """Rules of two or three alternatives each, which refer to each other at random."""
    rng, n_rules, lines = random.Random(n_classes), size // n_classes, ["max-distance 2"]
    for number in range(n_classes):
        lines.append(f"class c{number} {{")
        for rule in range(n_rules):
            first = rng.choice("abcd") if rule or number else MARK
            closing = ' ")"' * nested
            lines.append(
                f'  N{rule} -> "{first}" N{(rule + 1) % n_rules}'
                f' | "{rng.choice("efg")}" N{rng.randrange(n_rules)}{closing}'
                + f' | "x{number}"'
                * (rule % 3 == 0)
            )
        lines += [f'  accepts "x{number}"', "}"]
    return "\n".join(lines) + "\n"


FILES = {
    "10 regular classes": grammar(10),
    "1 regular class": grammar(1),
    "1 context-free class": grammar(1, nested=True),
}


def letter(edit):
    """A new symbol for each edit, so that no answer can come from a cache.

    Every other edit is longer, since typing moves all that follows.
    """
    return chr(0x100 + edit) * (1 + edit % 2)


def show(what, name, delays, target):
    delays = sorted(delays[WARM_UP:])
    median, worst = statistics.median(delays), delays[int(len(delays) * 0.95) - 1]
    print(f"| {what} | {name} | {median:.0f} ms | {worst:.0f} ms | {target} ms |", flush=True)


def time_lsp(path):
    broken = FILES["10 regular classes"].replace("class c9 {", "class c9 { %")
    with editing() as editor:
        for name, text in (FILES | {"a syntax error in the last class": broken}).items():
            delays = []
            for edit in range(WARM_UP + KEYSTROKES):
                began = time.perf_counter()
                found = editor.type(path, text.replace(MARK, letter(edit)))
                delays.append((time.perf_counter() - began) * 1e3)
                assert len(found) == (text is broken), found
            show("Editor: diagnostics", name, delays, 50)


def press(page, at, edit):
    """Add a character at an offset, or every other time replace two; the two delays."""
    select = "range => document.getElementById('text').setSelectionRange(...range)"
    page.evaluate(select, [at, at + 2 * (edit % 2)])
    page.evaluate(STOPWATCH)
    page.keyboard.press("hijklmnopqrstuvwyzABCDEFGHIJKLMNOPQRSTUVWXYZ"[edit % 44])
    return page.evaluate("delays")


def opened(browser, served):
    page = browser.new_page()
    page.goto(served.address)
    page.wait_for_selector("#rows .edit", timeout=180_000)
    return page


def time_page(path):
    with serving(path) as served, sync_playwright() as playwright:
        browser = launch_browser(playwright)
        for name, text in FILES.items():
            path.write_text(text)
            page, delays = opened(browser, served), []
            for edit in range(WARM_UP + KEYSTROKES):
                time.sleep(PAUSE)
                delays.append(press(page, text.index(MARK), edit))
            show("Page: diagnostics", name, [each[0] for each in delays], 50)
            show("Page: diagram", name, [each[1] for each in delays], 200)
            page.close()


def time_format(path):
    untidy = grammar(40, size=880).replace(" -> ", "->").replace(" | ", "|").replace("\n  ", "\n")
    name = f"{untidy.count(chr(10)):,} lines"
    texts = [untidy.replace(MARK, letter(edit)) for edit in range(WARM_UP + FORMATS)]
    tidy = list(map(format_text, texts))
    delays = []
    with editing() as editor:
        request = lsp.TEXT_DOCUMENT_FORMATTING, lsp.DocumentFormattingParams, path
        for text, wanted in zip(texts, tidy, strict=True):
            editor.type(path, text)
            began = time.perf_counter()
            (change,) = editor.request(*request, options=lsp.FormattingOptions(2, True))
            delays.append((time.perf_counter() - began) * 1e3)
            assert change.new_text == wanted
    show("Editor: Format", name, delays, 500)
    delays = []
    path.write_text(untidy)
    with serving(path) as served, sync_playwright() as playwright:
        page = opened(launch_browser(playwright), served)
        for text, wanted in zip(texts, tidy, strict=True):
            with page.expect_response("**/diagram"):
                page.evaluate(PASTE, text)
            page.wait_for_function("() => !document.querySelector('.waiting')")
            delay, formatted = page.evaluate(FORMAT_WATCH)
            delays.append(delay)
            assert formatted == wanted
    show("Page: Format", name, delays, 500)


def watch_memory(what, edit):
    """The resident memory of the one server that runs, with its workers."""
    servers = (each for each in psutil.Process().children() if "structpr" in each.cmdline())
    server, sizes = next(servers), []
    for number in range(1, 1101):
        edit(number)
        if number in (100, 600, 1100):
            family = [server, *server.children(recursive=True)]
            sizes.append(f"{sum(each.memory_info().rss for each in family) / 1e6:.1f} MB")
    print(f"| {what} | {' | '.join(sizes)} |", flush=True)


def measure_memory(path):
    text = FILES["10 regular classes"]
    with editing() as editor:
        watch_memory("`lsp`", lambda edit: editor.type(path, text.replace(MARK, letter(edit))))
    with serving(path) as served:

        def ask_all(edit):
            for kind in ("check", "colours", "diagram", "trials"):
                answer = served.ask(kind, text=text.replace(MARK, letter(edit)), strings=["ax0"])
                assert "error" not in answer, answer

        watch_memory("`serve`", ask_all)


if __name__ == "__main__":
    parts = {"lsp": time_lsp, "page": time_page, "format": time_format, "memory": measure_memory}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rules.spr")).touch()
        for part in sys.argv[1:] or parts:
            parts[part](path)
