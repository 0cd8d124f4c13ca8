"""The baseline file: sorted text that people can edit and comment. docs/gate.md describes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Device, Report
from clconform.reports.gate.entries import entry_line, parse_entry
from clconform.reports.gate.identity import identities
from clconform.reports.gate.rules import BREADTHS, Section, absent

BASELINE_VERSION = 2
MAX_BASELINE_BYTES = 2**26
_HEADER = "clconform-baseline"


def _key(device: str, target: str) -> tuple[str, str]:
    return " ".join(device.lower().split()), _plain(target).lower()


def _plain(text: str) -> str:
    return " ".join(text.replace("#", "").split())


@dataclass
class Baseline:
    sections: list[Section] = field(default_factory=list)
    # By (section number, the line's first word): the comment lines above it, and the comment at its end.
    comments: dict[tuple[int, str], tuple[list[str], str]] = field(default_factory=dict)

    def section(self, device: str, target: str) -> Section | None:
        return next((each for each in self.sections if _key(each.device, each.target) == _key(device, target)), None)

    def for_run(self, devices: Sequence[Device], target: str, chosen: bool) -> dict[str, Section]:
        """By device folder. Unless the user `chosen` the devices, all that the baseline names must be there."""
        names = identities(devices)
        wanted = [each for each in self.sections if _key("", each.target) == _key("", target)]
        if not wanted:
            targets = ", ".join(sorted({each.target for each in self.sections})) or "nothing"
            raise CannotRun(f"the baseline is for {targets}, not for the target {target}")
        matched = [self.section(name, target) for name in names]
        missing = [each.device for each in wanted if each not in matched]
        if missing and (not chosen or None in matched):
            raise CannotRun(f"the baseline's device is absent: {'; '.join(missing)}. This run has: {'; '.join(names)}")
        return {
            device.folder: section or Section(name, target)
            for device, name, section in zip(devices, names, matched, strict=True)
        }

    def accept(self, reports: Sequence[Report]) -> None:
        """Take in the reports. Other devices, tests outside their selection, and `flaky` marks stay."""
        for report, name in zip(reports, identities([report.device for report in reports]), strict=True):
            if not report.complete or not report.results:
                raise CannotRun(f"the report for {report.device.title} is incomplete, so it cannot be a baseline")
            new = Section.of(report, name)
            if (old := self.section(name, new.target)) is None:
                self.sections.append(new)
                continue
            for entry in absent(report, old):
                del old.entries[entry.id.lower()]
            for key, entry in new.entries.items():
                before = old.entries.get(key)
                if before:
                    # Only a search can tell whether the faults that an earlier one found are still there.
                    before.search = entry.search = entry.search if report.run.fuzz else before.search
                if before and before.status == "flaky" and entry.status in ("pass", "fail", "flaky"):
                    before.kinds = before.kinds and tuple(dict.fromkeys(before.kinds + entry.kinds))
                else:
                    old.entries[key] = entry
            old.breadth = max(old.breadth, new.breadth, key=BREADTHS.index)

    def render(self) -> str:
        lines: list[str] = []

        def add(number: int, word: str, text: str) -> None:
            above, beside = self.comments.get((number, word), ([], ""))
            lines.extend([*above, f"{text}  {beside}".strip()])

        add(-1, _HEADER, f"{_HEADER} {BASELINE_VERSION}")
        for number, section in sorted(enumerate(self.sections), key=lambda pair: _key(pair[1].device, pair[1].target)):
            lines.append("")
            for word, value in (
                ("device", section.device),
                ("target", section.target),
                ("profile", section.breadth),
            ):
                add(number, word, f"{word}: {_plain(value)}")
            for key, entry in sorted(section.entries.items(), key=lambda pair: pair[1].id):
                add(number, key, entry_line(entry))
        add(-1, "", "")
        return "\n".join(lines).rstrip() + "\n"


def _parse_line(baseline: Baseline, text: str, version: int) -> str:
    """Returns the word that the line's comments are filed under."""
    setting = re.fullmatch(r"(device|target|profile)\s*:\s*(.+)", text, re.IGNORECASE)
    word = setting[1].lower() if setting else ""
    if setting and word == "device":
        baseline.sections.append(Section(setting[2], "builtin"))
        return word
    if not baseline.sections:
        raise ValueError("a `device:` line must come first")
    section = baseline.sections[-1]
    if setting and word == "target":
        section.target = setting[2]
    elif setting:
        section.breadth = " ".join(setting[2].lower().split())
        if section.breadth not in BREADTHS:
            raise ValueError(f"the profile must be one of: {'; '.join(BREADTHS)}")
    else:
        entry = parse_entry(text, version)
        word = entry.id.lower()
        if word in section.entries:
            raise ValueError(f"{entry.id} is listed twice")
        section.entries[word] = entry
    return word


def parse(text: str, name: str) -> Baseline:
    baseline, above, version = Baseline(), [], 0
    for number, line in enumerate(text.splitlines(), 1):
        content, mark, comment = line.partition("#")
        if not (content := content.strip()):
            above += [mark + comment.rstrip()] if mark else []
            continue
        if version:
            try:
                word = _parse_line(baseline, content, version)
            except ValueError as error:
                raise CannotRun(f"{name}, line {number}: {error}: {content[:100]!r}") from None
        elif header := re.fullmatch(rf"{_HEADER}\s+([1-{BASELINE_VERSION}])", content, re.IGNORECASE):
            word, version = _HEADER, int(header[1])
        else:
            break
        baseline.comments[len(baseline.sections) - 1, word] = above, mark + comment.rstrip()
        above = []
    if not version:
        raise CannotRun(
            f"{name} is not a baseline that this clconform reads: it must start `{_HEADER} {BASELINE_VERSION}`"
        )
    if len({_key(each.device, each.target) for each in baseline.sections}) < len(baseline.sections):
        raise CannotRun(f"{name} has two sections for one device and target")
    baseline.comments[-1, ""] = above, ""
    return baseline
