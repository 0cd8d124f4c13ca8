"""Joins the bodies of one or many variants behind one kernel entry."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from clconform.harness.api import SLOT, Binding, Case, Image, Launch, Operation, PixelType, Program, Table, Variant
from clconform.kernels.common.paths import PATHS
from clconform.reference.depths import Array

Defines = dict[str, object]  # None leaves a name undefined
_COMMON, _ENTRY = Path(__file__).with_name("common.cl"), Path(__file__).with_name("entry.cl")
_SCALAR_ROOM = 160  # bytes; see SCALAR_AT in common.cl


@cache
def text_of(path: Path) -> str:
    return path.read_text()


@dataclass(frozen=True)
class Template:
    """A source file, or each variant's own, that is compiled once for each variant under that variant's macros."""

    file: Path | Callable[[Variant], Path]
    defines: Callable[[Variant], Defines]
    pointwise: bool
    headers: Sequence[Path] = ()
    entry: Path = _ENTRY

    def bind(
        self,
        operation: Operation,
        launch: Callable[[Case], Launch | Iterable[Launch]],
        paths: Callable[[Variant], Sequence[str]],
        calls: Callable[[Variant], Iterable[str]] | None = None,
    ) -> Binding:
        """The built-in kernels opt in to every kind of input."""
        return Binding(
            operation,
            self.program,
            launch,
            optional_types=True,
            align="channel",
            in_place=True,
            long_steps=True,
            paths=paths,
            batch=self.batch,
            calls=calls,
        )

    def program(self, variant: Variant) -> Program:
        return self.batch([variant])

    def batch(self, variants: Sequence[Variant]) -> Program:
        entry = [text_of(self.entry)]
        if self.entry == _ENTRY:
            rows = PATHS[variants[0].path].rows if len(variants) == 1 else "rows_per_item"
            entry = ["#define POINTWISE" if self.pointwise else "", f"#define ROWS_PER_ITEM {rows}", *entry]
        return joined(variants, self.file, self.defines, "\n".join(entry), "\n".join(map(text_of, self.headers)))


def joined(
    variants: Sequence[Variant],
    file: Path | Callable[[Variant], Path],
    defines_of: Callable[[Variant], Defines],
    entry: str,
    header: str = "",
) -> Program:
    """common.cl and the header, the file once for each variant, and then an entry that calls them by DISPATCH."""
    alone = len(variants) == 1
    # Inlining a whole batch into its entry would make compiling it several times slower.
    parts = [f"#define OUT_OF_LINE {'' if alone else '__attribute__((noinline))'}", text_of(_COMMON), header]
    words: set[str] = set()
    for slot, variant in enumerate(variants):
        defines = {name: value for name, value in defines_of(variant).items() if value is not None}
        defines["BODY"] = f"body{slot}"
        words.update(str(value) for value in defines.values())
        parts += [f"// {variant.id}", *(f"#define {name} {value}" for name, value in defines.items())]
        parts += [text_of(file(variant) if callable(file) else file)]
        parts += [f"#undef {name.partition('(')[0]}" for name in defines]
    cases = " ".join(f"case {slot}: CALL(body{slot}); break;" for slot in range(len(variants)))
    parts += [f"#define DISPATCH {'CALL(body0);' if alone else f'switch (slot) {{ {cases} }}'}", entry]
    return Program("\n".join(parts), needs_doubles="double" in words, needs_int64="long" in words)


def table(scalar: Array | None, numbers: Array | None) -> Table:
    """The params table of common.cl."""
    channels = b"" if scalar is None else scalar.tobytes() * 20
    return Table(channels[:_SCALAR_ROOM].ljust(_SCALAR_ROOM, b"\0") + (b"" if numbers is None else numbers.tobytes()))


def launch(
    case: Case,
    items: tuple[int, int],
    scalar: Array | None = None,
    numbers: Array | None = None,
    src: Image | None = None,
) -> Launch:
    """`items` is how many columns and rows of work there are."""
    # A pointer that a variant does not use still has to be valid to add zero to.
    unused = case.dst._replace(offset=0, step=0)
    b = case.sources[1] if len(case.sources) > 1 else unused
    dst2 = case.destinations[1] if len(case.destinations) > 1 else unused
    rows_per_item = PATHS[case.variant.path].rows
    images = (src or case.src, b, case.mask or unused, case.dst, dst2)
    return Launch(
        [SLOT, *images, table(scalar, numbers), case.dst.rows, case.dst.cols, *items, rows_per_item],
        (items[0], -(-items[1] // rows_per_item)),
    )


def copied_as(pixel: PixelType) -> str:
    """The OpenCL C type in which a channel is moved. Without an extension no variable can be a half."""
    return "ushort" if pixel.depth == "16F" else pixel.c_channel


def saturating_conversion(vector_type: str, dtype: np.dtype[np.generic], from_float: bool) -> str:
    return f"convert_{vector_type}" + ("" if dtype.kind == "f" else "_sat_rte" if from_float else "_sat")
