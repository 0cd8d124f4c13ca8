"""What changed between two runs, driver versions or devices."""

from collections.abc import Sequence
from dataclasses import dataclass

from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import GateChange, Report
from clconform.reports.gate import rules
from clconform.reports.gate.identity import identities
from clconform.reports.gate.search import usual_part


@dataclass
class Difference:
    old: Report
    new: Report
    regressions: list[GateChange]
    fixes: list[GateChange]
    drift: list[GateChange]  # tests that pass in both, with another worst error
    compared: int


def _difference(old: Report, new: Report) -> Difference:
    before = {result.id: result for result in old.results}
    shared = [(before[result.id], result) for result in new.results if result.id in before]
    if not shared:
        raise CannotRun(f"the reports for {old.device.title} and {new.device.title} have no test in common")
    changes = rules.changes(new, rules.Section.of(old, ""))
    regressions = [each for each in changes if each.change != rules.Change.UNEXPECTED_PASS]
    regressions += [GateChange(id=name, change="not run", detail=new.stopped) for name in new.not_run if name in before]
    fixes = [
        GateChange(id=now.id, change="now passes", detail=f"was {was.status}")
        for was, now in shared
        if now.status == "pass" != (was if new.run.fuzz else usual_part(was)).status
    ]
    drift = [
        GateChange(
            id=now.id,
            change="less accurate" if now.worst_error > was.worst_error else "more accurate",
            detail=f"worst error {was.worst_error:g} to {now.worst_error:g}"
            + ("" if was.digest == now.digest else ", on other cases"),
        )
        for was, now in shared
        if was.status == now.status == "pass" and was.worst_error != now.worst_error
    ]
    return Difference(old, new, regressions, fixes, drift, len(shared))


def differences(old: Sequence[Report], new: Sequence[Report]) -> list[Difference]:
    """Two single reports are compared whatever their devices. Otherwise each old device must be in both."""
    if len(old) == len(new) == 1:
        return [_difference(old[0], new[0])]
    by_name = dict(zip(identities([report.device for report in new]), new, strict=True))
    pairs = list(zip(identities([report.device for report in old]), old, strict=True))
    if missing := [name for name, _ in pairs if name not in by_name]:
        raise CannotRun(
            f"the new run has no report for {'; '.join(missing)}. To compare different devices, name their folders."
        )
    return [_difference(report, by_name[name]) for name, report in pairs]
