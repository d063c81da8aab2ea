"""The delays after a keystroke in a file of 200 rules, and memory over 1,000 edits.

    python benchmarks/editing.py [lsp] [page] [memory]

The servers are driven as in the tests: by pygls's client, and by headless Chromium.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.workbench.drivers import editing, launch_browser, serving

KEYSTROKES, WARM_UP = 40, 5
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


def grammar(n_classes, nested=False):
    """200 rules of two or three alternatives each, which refer to each other at random."""
    rng, n_rules, lines = random.Random(n_classes), 200 // n_classes, ["max-distance 2"]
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
    """A new symbol for each edit, so that no answer can come from a cache."""
    return chr(0x100 + edit)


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
    """Replace the character at an offset by a key's press; the two delays."""
    page.evaluate("at => document.getElementById('text').setSelectionRange(at, at + 1)", at)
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
    parts = {"lsp": time_lsp, "page": time_page, "memory": measure_memory}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rules.spr")).touch()
        for part in sys.argv[1:] or parts:
            parts[part](path)
