"""`clconform check` for a pytest file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike, fspath
from typing import Literal

import numpy as np

from clconform.harness.plugin.suite import Wanted, placeholder
from clconform.harness.signatures.python_check import PythonCheck
from clconform.reference.operands import Size
from clconform.reports.formats.saved_case import KernelFile
from clconform.reports.gate.scope import canonical_type

File = str | PathLike[str]


def _words(value: object) -> str:
    """As --arg would give it."""
    if isinstance(value, range):
        return f"{value.start}..{value.stop - 1}" if value.step == 1 else repr(value)
    return value if isinstance(value, str) else ",".join(map(str, np.ravel(np.array(value)).tolist()))


def _listed(given: File | Iterable[File]) -> list[str]:
    return [fspath(each) for each in ([given] if isinstance(given, str | PathLike) else given)]


def kernel_tests(
    file: File,
    *,
    entry: str | None = None,
    op: str | None = None,
    against: Callable[..., object] | File | None = None,
    against_device: str | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    ulps: int | None = None,
    values: str | None = None,
    args: Mapping[str, object] = {},
    types: str | Iterable[str] = (),
    grid: str | None = None,
    local_size: Sequence[int] | None = None,
    size_multiple: Size = (1, 1),
    least_size: Size = (1, 1),
    pictures: File | Iterable[File] = (),
    sizes: Iterable[Size] = (),
    defines: str | Iterable[str] = (),
    include_dirs: File | Iterable[File] = (),
    build_options: str = "",
    align: Literal["pixel", "channel"] = "pixel",
    in_place: bool = False,
) -> Callable[[], None]:
    """Assign the result to a name that starts with `test_`. Paths start from the test file's folder."""
    if not (against is None or callable(against) or isinstance(against, str | PathLike)):
        raise TypeError(f"`against` must be a function or the name of a file, not {against!r}")
    ops, labels = [op.lower()] if op else [], [canonical_type(each) for each in _listed(types)]
    options = KernelFile(
        path=fspath(file),
        entry=entry,
        against=fspath(against) if isinstance(against, str | PathLike) else None,
        against_device=against_device,
        atol=atol,
        rtol=rtol,
        ulps=ulps,
        values=values,
        args={name: _words(value) for name, value in args.items()},
        grid=grid,
        local_size=list(local_size) if local_size else None,
        size_multiple=size_multiple,
        least_size=least_size,
        images=_listed(pictures),
        sizes=list(sizes),
        defines=_listed(defines),
        include_dirs=_listed(include_dirs),
        build_options=build_options,
        align=align,
        in_place=in_place,
    )
    return placeholder(Wanted([], check=PythonCheck(options, ops, labels, against if callable(against) else None)))
