"""Makes docs/gallery.md and its pictures from the shipped grammars.

Run it as `python docs/make_gallery.py`. Given a folder and an extension, such as `/tmp/g png`, it
writes just the pictures there.
"""

import contextlib
import io
import shlex
import sys
from pathlib import Path

from structpr.cli.main import app

DOCS = Path(__file__).resolve().parent

# The picture's name, its heading, what it shows, and the command that draws it.
PICTURES = [
    (
        "moore",
        "All classes in one machine",
        "Three kinds of heartbeat, and the path of one beat. Each final state names its class.",
        "draw beats.spr --trace udfuudd",
    ),
    (
        "remainders",
        "Your own state names",
        "Binary numbers by their remainder modulo 3.",
        "draw remainders.spr",
    ),
    (
        "dfa",
        "A minimal DFA",
        "Parallel arcs are merged into ranges.",
        "draw tokens.spr --class decimal --as dfa",
    ),
    (
        "dead",
        "With the dead state",
        "It is drawn only on request.",
        "draw beats.spr --class flutter --as dfa --dead",
    ),
    (
        "nfa",
        "An automaton as written",
        "The symbols here are whole words.",
        "draw orders.spr --class cancelled --as nfa --direction TB",
    ),
    (
        "stochastic",
        "A stochastic automaton",
        "Each arc has its probability.",
        "draw hairpin.spr --class unstructured --as nfa",
    ),
    (
        "correcting",
        "An error-correcting automaton",
        "The dashed arcs are the edits, with their costs.",
        "draw remainders.spr --class zero --as correcting",
    ),
    (
        "pda",
        "A pushdown automaton",
        "It runs a leftmost derivation on its stack.",
        "draw palindromes.spr --class even --as pda",
    ),
    (
        "railroad",
        "A railroad diagram",
        "Terminals have round corners.",
        "draw arithmetic.spr --as railroad",
    ),
    (
        "tree",
        "A parse tree with its repairs",
        "The input has a stray space, and lacks a bracket.",
        "explain arithmetic.spr '2*(3+ 4'",
    ),
    (
        "lattice",
        "The edit lattice",
        "Each point has the least cost of getting there. The arrows are the cheapest path.",
        "explain beats.spr udfudfd --class normal --picture lattice",
    ),
    (
        "cyk",
        "The CYK table",
        "The rules beside it are the class's Chomsky normal form.",
        "explain palindromes.spr abaaba --picture cyk",
    ),
    (
        "transitions",
        "A transition table",
        "Without `-o`, each table is printed as text.",
        "draw remainders.spr --table transitions",
    ),
    (
        "subsets",
        "The subset construction",
        "A row for each set of states, in the order in which they are found.",
        "draw remainders.spr --class two --table subsets",
    ),
    (
        "minimize",
        "Minimisation",
        "A row for each round of splitting.",
        "draw beats.spr --class flutter --table minimize",
    ),
    (
        "first_follow",
        "FIRST and FOLLOW",
        "`$` is the end of the input.",
        "draw arithmetic.spr --table first-follow",
    ),
    (
        "ll1",
        "An LL(1) table",
        "Each conflict comes with a shortest input that leads to it.",
        "draw palindromes.spr --class even --table ll1",
    ),
    (
        "lalr1",
        "An LALR(1) table",
        "The numbered rules are those that it reduces by.",
        "draw palindromes.spr --class odd --table lalr1",
    ),
    (
        "lr",
        "The LR automaton",
        "A state with a conflict is marked.",
        "draw palindromes.spr --class even --as lr",
    ),
    (
        "stacks",
        "The run of a pushdown automaton",
        "The stack after each move.",
        "explain machines.spr '(())()'",
    ),
    (
        "turing",
        "A Turing machine",
        "The moves of one run are marked, and so is the state in which it halts.",
        "draw machines.spr --class abc --trace abcc",
    ),
    (
        "tape",
        "The run of a Turing machine",
        "The tape after each move.",
        "explain machines.spr abc",
    ),
    (
        "tapes",
        "A run on two tapes",
        "The input is copied, and then compared with its copy from the other end.",
        "explain machines.spr non",
    ),
    (
        "bounded",
        "A linear bounded automaton",
        "It stays between its end marks.",
        "draw machines.spr --class doubled",
    ),
    (
        "mealy",
        "A Mealy machine",
        "Each move gives an output.",
        "draw machines.spr --class edges",
    ),
    (
        "outputs",
        "The run of a Mealy machine",
        "Each row has the output of its move.",
        "explain machines.spr 01101",
    ),
    (
        "array",
        "The parse of an array",
        "A noisy block letter, and its blocks at each level.",
        "explain letters.spr '##..#.##/##....##/########/###.####/##....##/.#....##'",
    ),
]


def draw_all(folder, extension):
    folder.mkdir(parents=True, exist_ok=True)
    for name, _, _, command in PICTURES:
        verb, grammar, *options = shlex.split(command)
        files = [str(DOCS.parent / "grammars" / grammar), "-o", str(folder / f"{name}.{extension}")]
        with contextlib.redirect_stdout(io.StringIO()):
            app([verb, *files, *options], standalone_mode=False)


def page():
    parts = [
        "# Gallery",
        "Each picture is the untouched output of its command, on the grammars that "
        "`structpr examples` copies.\n[Drawing](drawing.md) has the options. "
        "`python docs/make_gallery.py` makes this page.",
    ]
    for name, heading, text, command in PICTURES:
        shell = f"```sh\nstructpr {command} -o {name}.svg\n```"
        parts += f"## {heading}", text, shell, f"![{heading}](gallery/{name}.svg)"
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    if sys.argv[1:]:
        draw_all(Path(sys.argv[1]), sys.argv[2])
    else:
        draw_all(DOCS / "gallery", "svg")
        (DOCS / "gallery.md").write_text(page(), encoding="utf-8")
