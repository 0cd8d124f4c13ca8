"""What a baseline expects of one test, and the line that says so. docs/gate.md describes it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from clconform.reports.formats.records import STATUSES, CaseGroup, Result, Status
from clconform.reports.gate.search import usual_part


def kind_word(kind: str) -> str:
    return kind.lower().replace(" ", "-")


@dataclass
class Tally:
    """How a test fared on one group of cases. In a mask, bit i stands for case i.

    A detail that is None was deleted from the file, and is not held against the test.
    """

    digest: str = ""  # the rest holds for these cases only
    cases: int | None = None
    wrong: int | None = None
    error: float | None = None
    failing: dict[str, int] | None = None  # a mask for each kind of fault
    not_run: int = 0

    @classmethod
    def of(cls, group: CaseGroup | None) -> "Tally | None":
        if group is None:
            return None
        failing = {kind_word(kind): int(mask, 16) for kind, mask in group.failing.items()}
        return cls(group.digest, group.cases, group.wrong, group.error, failing, int(group.not_run, 16))

    def can_judge(self, now: "Tally") -> bool:
        return self.digest == now.digest and (self.failing, self.wrong, self.error) != (None, None, None)

    def newly_failing(self, now: "Tally") -> dict[str, int]:
        """By kind, the cases that show it now, and that ran before without showing it."""
        if self.failing is None:
            return {}
        masks = {kind: mask & ~self.failing.get(kind, 0) & ~self.not_run for kind, mask in (now.failing or {}).items()}
        return {kind: mask for kind, mask in masks.items() if mask}


@dataclass
class Entry:
    id: str
    status: Status
    kinds: tuple[str, ...] = ()
    file: str = ""
    fixed: Tally | None = None
    drawn: Tally | None = None
    search: tuple[str, ...] = ()  # the faults that only --fuzz has found

    @classmethod
    def of(cls, result: Result) -> "Entry":
        search, result = tuple(result.search.faults if result.search else ()), usual_part(result)
        entry = cls(result.id, result.status, file=result.file, search=search)
        if result.failure:
            entry.kinds = tuple(map(kind_word, result.failure.kinds))
            if result.status != "flaky":
                entry.fixed, entry.drawn = Tally.of(result.fixed), Tally.of(result.drawn)
        elif result.status == "pass" and result.fixed and result.fixed.declined:
            entry.fixed = Tally(result.fixed.digest, result.fixed.cases)
        return entry


def _masks_text(masks: dict[str, int]) -> str:
    return ",".join(f"{kind}:{mask:x}" for kind, mask in masks.items()) or "none"


def _masks(text: str) -> dict[str, int]:
    pairs = [] if text == "none" else [each.partition(":") for each in text.split(",")]
    return {kind: _mask(mask) for kind, _, mask in pairs}


def _mask(text: str) -> int:
    # A negative number would have every high bit set, and so excuse every case.
    return int.from_bytes(bytes.fromhex(text.zfill(len(text) + len(text) % 2) or "?"))


# The digest comes last, so that a line which was cut short compares with nothing.
_TALLY_DETAILS: dict[str, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    "cases": (str, int),
    "wrong": (str, int),
    "error": ("{:.17g}".format, lambda text: float(text.replace("nan", "?"))),
    "failing": (_masks_text, _masks),
    "not-run": ("{:x}".format, _mask),
    "digest": (str, str),
}
_GROUPS = {"drawn": "drawn-", "fixed": ""}  # with the prefix of their details
_NAMES = [
    "kinds",
    "search",
    "file",
    *(prefix + name for prefix in reversed(_GROUPS.values()) for name in _TALLY_DETAILS),
]


def entry_line(entry: Entry) -> str:
    words = [entry.id, entry.status]
    words += [f"kinds={','.join(entry.kinds)}"] if entry.kinds else []
    words += [f"search={','.join(entry.search)}"] if entry.search else []
    words += [f"file={quote(entry.file, errors='surrogateescape')}"] if entry.file else []
    for group, prefix in _GROUPS.items():
        tally = getattr(entry, group)
        for name, (write, _) in _TALLY_DETAILS.items() if tally else ():
            value = getattr(tally, name.replace("-", "_"))
            if value is not None and value != getattr(Tally(), name.replace("-", "_")):
                words.append(f"{prefix}{name}={write(value)}")
    return " ".join(words)


def parse_entry(text: str, version: int) -> Entry:
    """Raises ValueError."""
    name, status, *words = [*text.split(), ""]
    if status.lower() not in STATUSES:
        raise ValueError(f"expected a test id and one of {', '.join(STATUSES)}")
    given = {key.lower(): value for key, _, value in (word.partition("=") for word in words if word)}
    if strange := given.keys() - _NAMES:
        raise ValueError(f"{min(strange)!r} is not one of {', '.join(_NAMES)}; start a comment with #")
    entry = Entry(name, STATUSES[STATUSES.index(status.lower())])
    entry.kinds, entry.search = (
        tuple(filter(None, given.get(each, "").lower().split(","))) for each in ("kinds", "search")
    )
    entry.file = unquote(given.get("file", ""), errors="surrogateescape")
    if version == 1 and "failing" in given:  # it had one mask for all kinds
        given["failing"] = ",".join(f"{kind}:{given['failing']}" for kind in entry.kinds or ["any"])
    for group, prefix in _GROUPS.items():
        details = {
            detail.replace("-", "_"): read(given[prefix + detail].lower())
            for detail, (_, read) in _TALLY_DETAILS.items()
            if prefix + detail in given
        }
        setattr(entry, group, Tally(**details) if details else None)
    return entry
