"""Says in words what a probe got wrong."""

import numpy as np

from clconform.harness.probes.judging import Outcome
from clconform.harness.probes.probe import Place, Probe, ProbeBuffer
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.depths import Array
from clconform.reports.formats.records import Fault

_LANES_SHOWN = 16
_LONGEST_EXAMPLE = 90  # characters of operands in a title
_TELLING_ERROR = 1e9  # beyond this, the wrong value says more than its distance from the right one
_MARKS = 8
_DEATHS = {Fault.CRASH: "it crashes", Fault.TIMEOUT: "it does not finish", Fault.BUILD_ERROR: "it does not build"}


def _number(value: np.generic) -> str:
    """A whole number in full, and any other with the fewest digits that tell it from its neighbours."""
    if value.dtype.kind != "f":
        return str(value)
    number = float(value.item())
    return repr(number if number.is_integer() and abs(number) < 1e16 else float(str(value))).removesuffix(".0")


def _lanes(values: Array) -> str:
    shown = [*map(_number, values[:_LANES_SHOWN]), *(["..."] if len(values) > _LANES_SHOWN else [])]
    return shown[0] if len(shown) == 1 else f"({', '.join(shown)})"


def accepted_at(buffer: ProbeBuffer, place: Place) -> Accepted:
    """For that one element. A buffer with no answer must keep its value."""
    if buffer.answer is None:
        return Accepted.same_bits(buffer.values[place.row, [place.lane]])
    return buffer.answer.changed(lambda array: array.reshape(len(buffer.values), -1)[place.row, [place.lane]]).accepted


def _right(buffer: ProbeBuffer, place: Place) -> str:
    texts = []
    for each in accepted_at(buffer, place).alternatives():
        low, high = (_number(end.view(buffer.values.dtype)[0]) for end in (each.lo, each.hi))
        texts.append(low if low == high else f"{low} to {high}")
    return " or ".join(dict.fromkeys(texts))


def _operands(outcome: Outcome, place: Place, whole: bool) -> dict[str, str]:
    """The inputs of the work item at that place: whole vectors, or only the lane in question."""
    found, result = {}, outcome.case.buffers[place.buffer]
    for buffer in outcome.case.buffers:
        if buffer.answer is None and buffer.per_item and result.per_item:
            values = buffer.values[place.row, : buffer.lanes]
            one_lane = not whole and len(values) == outcome.got[place.buffer].shape[1]
            found[buffer.name] = _lanes(values[[place.lane]] if one_lane else values)
    return found


def _size(error: float) -> str:
    return f"{error:.3g}" if error < 100 else f"{error:,.0f}"


def _rule(probe: Probe, outcome: Outcome) -> str:
    """The bound in ULP, unless the wrong element has one right value."""
    place, tolerance = outcome.shown, outcome.tolerance
    if place and tolerance and tolerance.in_ulps and tolerance.allowed:
        accepted = accepted_at(outcome.case.buffers[place.buffer], place)
        if accepted.lo < accepted.hi:
            return f"the error is at most {tolerance.allowed:g} ULP"
    return (outcome.aspect or probe.builtin).rule


def symptom(probe: Probe, outcome: Outcome) -> str:
    """The end of a finding's title."""
    kind, place, rule = outcome.kind, outcome.shown, _rule(probe, outcome)
    if kind in _DEATHS:
        return _DEATHS[kind]
    if place is None or kind is not Fault.WRONG_VALUE:
        return f"{kind} ({rule})"
    if outcome.worst and (tolerance := outcome.tolerance) and outcome.error < _TELLING_ERROR:
        if not tolerance.in_ulps:
            return f"{_size(outcome.error)} times the error that is allowed"
        verb = "is" if tolerance.allowed == 1 else "are"
        return f"{_size(outcome.error)} ULP, where {tolerance.allowed:g} {verb} allowed"
    buffer, operands = outcome.case.buffers[place.buffer], _operands(outcome, place, whole=not probe.by_lane)
    given = ", ".join(f"{name} = {value}" for name, value in operands.items())
    got = _number(outcome.got[place.buffer][place.row, place.lane])
    example = f"{got} for {given}" if 0 < len(given) <= _LONGEST_EXAMPLE else got
    return f"{example}, where {_right(buffer, place)} is right ({rule})"


def details(probe: Probe, outcome: Outcome) -> list[str]:
    """The rule, and the values that break it."""
    builtin, place = outcome.aspect or probe.builtin, outcome.shown
    lines = [f'rule: {_rule(probe, outcome)} (OpenCL C specification, "{builtin.section}")']
    lines += filter(None, [outcome.case.about, *(text.strip() for text in outcome.faults.values())])
    if place is None:
        return lines
    buffer, got = outcome.case.buffers[place.buffer], outcome.got[place.buffer][place.row]
    lines += [f"{name} = {value}" for name, value in _operands(outcome, place, whole=True).items()]
    name = buffer.name if len(buffer.values) == 1 else f"{buffer.name}[{place.row}]"
    if len(got) > 1:
        lines.append(f"{name} = {_lanes(got)}")
        name = f"lane {place.lane} of {name}"
    return [*lines, f"{name} is {_number(got[place.lane])}, and should be {_right(buffer, place)}"]


def marks(probe: Probe, outcome: Outcome) -> list[str]:
    """The first few wrong results, by which one fault in several built-ins of a kin is known."""
    if probe.builtin.kin and (aspect := outcome.aspect):
        # The kin shares the code for each special need. A failure of the plainest use could have any cause.
        return [f"{probe.builtin.kin} {outcome.kind} {aspect.needs}"] if aspect.needs else []
    found: dict[str, None] = {}
    for number, wrong in outcome.wrong.items() if probe.builtin.kin else ():
        for row, lane in np.argwhere(wrong)[: 8 * _MARKS].tolist():
            operands = _operands(outcome, Place(number, row, lane), whole=False).values()
            source = outcome.case.buffers[0].values.dtype
            found[f"{probe.builtin.kin} {source} {' '.join(operands)} {_number(outcome.got[number][row, lane])}"] = None
    return list(found)[:_MARKS]
