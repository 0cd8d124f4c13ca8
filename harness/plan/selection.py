"""Checks the names that a user selects by, and applies them."""

from collections.abc import Iterable

from clconform.harness.cases.variant import Variant
from clconform.harness.plan.settings import Settings
from clconform.harness.probes.planning import probe_labels
from clconform.reference.allowances.allowance import Allowance
from clconform.reference.allowances.documented import DOCUMENTED
from clconform.reference.catalogue import CATALOGUE
from clconform.reports.errors import unknown
from clconform.reports.gate.scope import matches_op, matches_type


def selects(settings: Settings, variant: Variant) -> bool:
    return (not settings.ops or matches_op(variant.operation.name, settings.ops)) and (
        not settings.types or matches_type(variant.signature.label, settings.types)
    )


def require_known_names(settings: Settings, own_labels: dict[str, list[str]], with_probes: bool = False) -> None:
    """`own_labels` has the type labels of operations that are not in the catalogue."""
    labels = {name: [signature.label for signature in op.signatures] for name, op in CATALOGUE.items()} | own_labels
    if with_probes and (settings.ops or settings.types):
        labels |= probe_labels(settings.ops)
    for wanted in settings.ops:
        if not any(matches_op(name, [wanted]) for name in labels):
            raise unknown("operation", wanted, labels)
    offered = {label for name in labels if not settings.ops or matches_op(name, settings.ops) for label in labels[name]}
    for wanted in settings.types:
        if not any(matches_type(label, [wanted]) for label in offered):
            what = f"type for {', '.join(settings.ops)}" if settings.ops else "type"
            raise unknown(
                what,
                wanted,
                sorted(label for label in offered if ("-" in label) == ("-" in wanted)) or offered,
            )


def find_allowances(names: Iterable[str]) -> list[Allowance]:
    known = {allowance.name: allowance for allowance in DOCUMENTED}
    for name in names:
        if name not in known:
            raise unknown("allowance", name, known)
    return [allowance for allowance in DOCUMENTED if allowance.name in names]
