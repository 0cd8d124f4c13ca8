"""A check of a kernel file that a Python file asks for. Its kernels become bindings once they have been mapped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.devices.discovery import Found
from clconform.harness.oracles.blame import Function, function_title
from clconform.harness.signatures.binding import MappedBinding, bindings_of
from clconform.harness.signatures.files import read_checked, require_valid
from clconform.harness.signatures.mapper import KernelMapper
from clconform.harness.user_modules import function_file, load_function
from clconform.reports.formats.saved_case import KernelFile, KernelMapping


@dataclass(frozen=True, eq=False)
class PythonCheck:
    options: KernelFile
    ops: Sequence[str]
    types: Sequence[str]
    function: Function | None  # the reference, if it was not given as text

    def in_folder(self, folder: Path) -> "PythonCheck":
        """With its paths taken from that of the Python file."""
        options = structs.replace(
            self.options,
            path=str(folder / self.options.path),
            images=[str(folder / each) for each in self.options.images],
            include_dirs=[str(folder / each) for each in self.options.include_dirs],
        )
        if self.function:
            # It is named as a Python file would be, so that nobody takes it for a kernel.
            title = function_title(self.function)
            options.against = title if function_file(title) else f"function.py:{title}"
        elif options.against is not None:
            options.against = str(folder / options.against)
        return replace(self, options=options)

    def mapped(
        self, devices: Sequence[Found], session_on: Callable[[Found], DeviceSession], timeout: float
    ) -> KernelMapper:
        self.bindings([])  # a mistake in the options or the reference shows before anything is built
        mapper = KernelMapper(read_checked(self.options), devices, session_on, timeout)
        mapper.run(self.ops, self.types)
        return mapper

    def bindings(self, mappings: Sequence[KernelMapping]) -> list[MappedBinding]:
        require_valid(self.options, self.ops)
        against = self.options.against or ""
        function = self.function or (load_function(against) if function_file(against) else None)
        return bindings_of(read_checked(structs.replace(self.options, mappings=list(mappings))), function)

    def is_of(self, saved: KernelFile) -> bool:
        """Whether a saved case with these options came from this check."""
        return (Path(saved.path).name, saved.entry) == (Path(self.options.path).name, self.options.entry)
