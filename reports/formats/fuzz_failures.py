"""The failing cases that searches have found. They outlast a run, so that the next search tries them first."""

from typing import Annotated, Literal

from msgspec import Meta

from clconform.reports.formats.saved_case import Count, Packed, Record

FUZZ_FAILURES_FILE = "fuzz-failures.json"
FUZZ_FAILURES_VERSION = 1

Side = Annotated[int, Meta(ge=1, le=2**24)]
MarginSizes = Annotated[list[Annotated[int, Meta(ge=0, le=2**24)]], Meta(min_length=6, max_length=6)]


class StoredRecipe(Record, kw_only=True):
    rows: Side
    cols: Side
    margins: list[MarginSizes]  # for each operand
    alias: tuple[int, int] | None
    noise: Count | None
    work_group: tuple[Side, Side]
    params: dict[str, list[str]]
    inputs: list[Packed]


class StoredFailure(Record, kw_only=True):
    device: str  # its folder
    id: str
    fault: str
    recipe: StoredRecipe


class FuzzFailures(Record, kw_only=True):
    format: Literal["clconform-fuzz-failures"]
    version: int
    failures: list[StoredFailure]
