"""The errors that show only once all classes of a file are known."""

from collections.abc import Iterator, Mapping

from structpr.classes.definitions import ClassDefinition, Specification
from structpr.classes.linking import class_type
from structpr.core.diagnostics import Diagnostic
from structpr.core.symbols import quote
from structpr.engines.probabilities import NoiseTable
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.weights import SUM_TOLERANCE, share


def class_faults(
    definition: ClassDefinition, classes: Mapping[str, ClassDefinition], lost: str
) -> Iterator[Diagnostic]:
    """`lost` is the text of statements that did not parse, whose names get the benefit of doubt."""
    yield from definition.body.faults(definition, classes, lost)
    declared = definition.declared_type
    if declared is not None and (actual := class_type(definition, classes)).number < declared:
        message = (
            f"the class {quote(definition.name)} is declared {ChomskyType(declared)}, "
            f"but is {actual}: {actual.reason}"
        )
        span = actual.rule.span if actual.rule else definition.span
        yield Diagnostic("type", message, span, "change the rule, or the declared type")


def file_faults(specification: Specification) -> Iterator[Diagnostic]:
    """Faults of the priors and of the noise."""
    given = [each for each in specification.classes if each.prior is not None]
    priors = share([each.prior for each in specification.classes])
    pairs = zip(specification.classes, priors, strict=True)
    if given and abs(sum(priors) - 1) > SUM_TOLERANCE:
        yield Diagnostic("weight", f"the priors sum to {sum(priors):.9g}, not 1", given[-1].span)
    elif any(each.prior is None and not prior for each, prior in pairs):
        message = "the priors leave nothing for the classes without one"
        yield Diagnostic("weight", message, given[-1].span)
    span = specification.spans.get("noise")
    alphabet = specification.alphabet
    if specification.noise is None:
        return
    if alphabet.symbols is None:
        mend = "declare one, as in `alphabet dna`"
        yield Diagnostic("noise", "`noise` needs an alphabet", span, mend)
        return
    table = NoiseTable(specification.noise, [], alphabet)
    if table.no_extra <= SUM_TOLERANCE:
        total = f"{1 - table.no_extra:.9g}"
        message = f"the rates of extra symbols sum to {total}; they must stay below 1"
        yield Diagnostic("noise", message, span)
    for atom, size, kept in zip(table.partition.atoms, table.sizes, table.kept, strict=True):
        if size > 0 and kept < -SUM_TOLERANCE:
            message = f"the rates of missing and substituting {atom} sum to {1 - kept:.9g}, over 1"
            yield Diagnostic("noise", message, span)
