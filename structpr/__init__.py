"""Structural pattern recognition: classify symbol strings with grammars, damaged or not."""

from typing import TYPE_CHECKING

from structpr.core.lazy import lazy_names

# Each name loads on first use, so that the command line starts without NumPy.
_HOMES = {
    "Automaton": "automata.finite",
    "Costs": "core.costs",
    "Derivation": "grammar.trees",
    "PushdownAutomaton": "automata.pushdown",
    "Tree": "grammar.trees",
    "compare": "model.comparison",
    "Hit": "model.hits",
    "Hits": "model.hits",
    "convert": "model.conversion",
    "mark": "model.comparison",
    "Edit": "core.edits",
    "Explanation": "model.explanation",
    "Fields": "model.fields",
    "Grammar": "grammar.rules",
    "GrammarError": "core.errors",
    "InputError": "core.errors",
    "Language": "model.language",
    "LimitError": "core.errors",
    "Model": "model.model",
    "MooreMachine": "automata.finite",
    "Result": "model.results",
    "Results": "model.results",
    "StructprError": "core.errors",
    "StructprWarning": "core.errors",
    "SymbolSet": "core.symbols",
    "cdist": "engines.etalons.edit_distance",
    "distance": "engines.etalons.edit_distance",
    "limits": "core.limits",
    "load": "model.model",
    "loads": "model.model",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from structpr.automata.finite import Automaton as Automaton
    from structpr.automata.finite import MooreMachine as MooreMachine
    from structpr.automata.pushdown import PushdownAutomaton as PushdownAutomaton
    from structpr.core.costs import Costs as Costs
    from structpr.core.edits import Edit as Edit
    from structpr.core.errors import GrammarError as GrammarError
    from structpr.core.errors import InputError as InputError
    from structpr.core.errors import LimitError as LimitError
    from structpr.core.errors import StructprError as StructprError
    from structpr.core.errors import StructprWarning as StructprWarning
    from structpr.core.limits import limits as limits
    from structpr.core.symbols import SymbolSet as SymbolSet
    from structpr.engines.etalons.edit_distance import cdist as cdist
    from structpr.engines.etalons.edit_distance import distance as distance
    from structpr.grammar.rules import Grammar as Grammar
    from structpr.grammar.trees import Derivation as Derivation
    from structpr.grammar.trees import Tree as Tree
    from structpr.model.comparison import compare as compare
    from structpr.model.comparison import mark as mark
    from structpr.model.conversion import convert as convert
    from structpr.model.explanation import Explanation as Explanation
    from structpr.model.fields import Fields as Fields
    from structpr.model.hits import Hit as Hit
    from structpr.model.hits import Hits as Hits
    from structpr.model.language import Language as Language
    from structpr.model.model import Model as Model
    from structpr.model.model import load as load
    from structpr.model.model import loads as loads
    from structpr.model.results import Result as Result
    from structpr.model.results import Results as Results


__getattr__, __dir__ = lazy_names(globals(), _HOMES)
