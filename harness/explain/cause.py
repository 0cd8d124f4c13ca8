"""Names a failure's likely cause. Failures with the same name read as one finding."""

from clconform.harness.checking.circumstances import Circumstance
from clconform.harness.checking.score import Score
from clconform.harness.judge.diagnosis import main_symptom
from clconform.reference.operation import Operation
from clconform.reports.formats.records import Fault
from clconform.reports.gate.causes import DENORMALS

DOES_NOT_BUILD = "the program does not build"
_PLAIN_PASSES = 5


def helpful_allowances(score: Score) -> list[str]:
    """Those that are not in force, and would between them accept every wrong element."""
    excusable = score.total.noted("excusable")
    return (
        list(excusable) if score.kinds == [Fault.WRONG_VALUE] and sum(excusable.values()) == score.total.wrong else []
    )


def likely_cause(score: Score, operation: Operation, kind: Fault, steady: bool) -> str:
    if allow := helpful_allowances(score):
        return f"meets OpenCV's documentation but not the model: {', '.join(allow)}"
    if kind is Fault.BUILD_ERROR:  # the images' layout says nothing about it
        return DOES_NOT_BUILD
    symptom = main_symptom(score.total.noted("symptom"), score.total.diagnosed) if kind is Fault.WRONG_VALUE else ""
    if symptom is DENORMALS and steady:
        return symptom
    # Most cases have a ROI, so that says something only when most of them fail and the plain ones do not.
    roi_counts = not symptom and score.failed > score.ran / 2 and score.plain_passes >= _PLAIN_PASSES
    shared = score.circumstances or set()
    common = [each for each in Circumstance if each in shared and (each is not Circumstance.IN_A_ROI or roi_counts)]
    where = operation.routine if operation.routine and kind is Fault.WRONG_VALUE and not common else operation.family
    details = (common[0] if common else symptom, "" if steady else "comes and goes")
    # Kernels with no model belong to no family, so each has findings of its own.
    culprit = f"{where} kernels" if operation.model else operation.name
    return ", ".join([f"{kind} in {culprit}", *filter(None, details)])
