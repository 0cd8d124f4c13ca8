"""What a searching worker tells the controller."""

from msgspec import Struct

from clconform.reports.formats.fuzz_failures import StoredRecipe
from clconform.reports.formats.records import Result, Search


class Figures(Struct, tag=True):
    """Of the cases that have run since the worker last sent any."""

    folder: str
    search: Search


class FaultFound(Struct, tag=True):
    folder: str
    fault: str  # its name
    result: Result  # with the status and the failure
    recipe: StoredRecipe


class FaultGone(Struct, tag=True):
    """A stored failure passes now."""

    folder: str
    id: str
    fault: str


class ConflictFound(Struct, tag=True):
    folder: str
    id: str
    conflict: str


class Stopped(Struct, tag=True):
    error: str


DeviceNews = Figures | FaultFound | FaultGone | ConflictFound
News = DeviceNews | Stopped
