"""The formats that people may give as a grammar, and that structpr does not read as one."""

from pathlib import PurePath

from structpr.core.errors import InputError

_GRAMMARS = {
    "fcfg": "an NLTK feature grammar",
    "g4": "an ANTLR grammar",
    "lark": "a Lark grammar",
    "ebnf": "an EBNF grammar",
    "abnf": "an ABNF grammar",
    "gbnf": "a GBNF grammar",
    "peg pest pegjs": "a parsing expression grammar",
    "y yy": "a Yacc or Bison grammar",
    "l lex flex": "a Lex or Flex scanner",
    "jsgf gram grxml": "a speech recognition grammar",
    "grm": "a Thrax grammar",
    "far": "an OpenFst archive",
    "hmm h3m": "a HMMER profile",
    "cm": "an Infernal covariance model",
    "transfac": "a TRANSFAC matrix",
    "bpmn": "a BPMN process model",
    "scxml": "an SCXML state chart",
    "dot gv": "a Graphviz drawing",
}
_DATA = {
    "fq fastq": "FASTQ",
    "csv tsv": "a table",
    "xes": "an XES event log",
}
_REASONS = {
    **{key: f"{what}, which structpr does not read" for key, what in _GRAMMARS.items()},
    **{key: f"{what}, which is data and not a grammar" for key, what in _DATA.items()},
    "fa fasta fna faa": "FASTA, and not the text of a grammar",
    "fst": "a binary OpenFst file; `fstprint` turns it into a .att file, which structpr reads",
    "pnml": "a PNML Petri net, which is read only uncompressed",
    "ptml": "a PTML process tree, which is read only uncompressed",
    "syms": "an OpenFst symbol table; name the .att file that it belongs to",
}


def refuse_known_format(path: str | PurePath) -> None:
    """Name the format of a file that has turned out not to be `.spr`, if its extension does."""
    extension = PurePath(str(path).lower().removesuffix(".gz")).suffix[1:]
    for extensions, reason in _REASONS.items():
        if extension in extensions.split():
            raise InputError(f"{path}: by its name this is {reason}") from None
