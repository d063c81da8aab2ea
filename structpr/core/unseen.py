"""What a learnt model makes of a symbol that no example had."""

from fractions import Fraction

from structpr.core.alphabet import Alphabet
from structpr.core.costs import Costs, Entry

# It is the same in every class, so its value changes no posterior.
_UNSEEN_RATE = Fraction(1, 100)


def noise_for_unseen(alphabet: Alphabet) -> Costs | None:
    """Noise under which a symbol outside the alphabet may stand for any symbol within it.

    It allows no other edit, so the probabilities of all other strings stay as they are.
    """
    if alphabet.symbols is None:
        return None
    within = Entry("substitute", Fraction(0), alphabet.symbols, alphabet.symbols)
    return Costs.of([Entry("substitute", _UNSEEN_RATE), within])
