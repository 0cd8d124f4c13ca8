"""A kernel's arguments as the compiler describes them."""

import re
from typing import Literal, NamedTuple

import numpy as np

from clconform.harness.bindings.arguments import ValueType, named_type
from clconform.harness.bindings.kernel_runner import BuiltProgram
from clconform.harness.devices.protocol import KernelParameter
from clconform.reference.depths import DEPTHS
from clconform.reference.pixels import CHANNELS, PixelType, vector_name
from clconform.reports.errors import CannotRun
from clconform.reports.formats.saved_case import MappedArgument

Kind = Literal["pointer", "local", "image", "sampler", "value"]

VOLUMES = "Volumes cannot be checked: clconform makes two-dimensional images alone"
_DEPTH_OF = {depth.dtype: name for name, depth in DEPTHS.items()}
_TYPE_PROBE = """
kernel void clconform_inspect(global int *out) {{
    union {{ {0} value; uchar bytes[sizeof({0})]; }} half_of_one, is_signed;
    half_of_one.value = ({0})(1) / ({0})(2);
    is_signed.value = min(({0})(-1), ({0})(0));
    out[0] = sizeof({0}); out[1] = vec_step({0}); out[2] = 0; out[3] = 0;
    for (int i = 0; i < sizeof({0}) / vec_step({0}); i++) {{
        out[2] |= half_of_one.bytes[i]; out[3] |= is_signed.bytes[i];
    }}
}}"""


class Declared(NamedTuple):
    name: str
    kind: Kind
    type: ValueType | None  # of the value or of what is pointed to, if that is a number or a vector
    read_only: bool = False
    write_only: bool = False
    like_a_table: bool = False  # it is in constant memory, or points to arrays

    @property
    def is_memory(self) -> bool:
        return self.kind in ("pointer", "image")

    @property
    def is_integer(self) -> bool:
        return self.kind == "value" and self.type is not None and self.type.dtype.kind != "f"

    @property
    def points_to_bytes(self) -> bool:
        return self.kind == "pointer" and self.type is not None and self.type.size == 1

    @property
    def pixel(self) -> PixelType | None:
        """What it points to, as a pixel. OpenCL pads a vector of three, which is therefore none."""
        if self.type is None or self.type.lanes == 3 or self.type.lanes not in CHANNELS:
            return None
        return PixelType(_DEPTH_OF[self.type.dtype], self.type.lanes)

    def meaning(self, meaning: object) -> MappedArgument:
        name = vector_name(DEPTHS[_DEPTH_OF[self.type.dtype]].c_name, self.type.lanes) if self.type else ""
        return MappedArgument(name=self.name, kind=self.kind, type=name, meaning=str(meaning))


def kind_of(parameter: KernelParameter) -> Kind:
    if re.search(r"\bimage[123]d\w*_t$", parameter.type_name):
        return "image"
    if parameter.type_name == "sampler_t":
        return "sampler"
    return "value" if parameter.space == "private" else "local" if parameter.space == "local" else "pointer"


class Declarations:
    """Reads the kernels of one program."""

    def __init__(self, program: BuiltProgram) -> None:
        self._program = program
        self._types: dict[str, ValueType | None] = {"void": named_type("uchar")}

    def of(self, entry: str) -> list[Declared]:
        parameters = self._program.kernel(entry).parameters
        if parameters is None:
            raise CannotRun("this driver does not describe kernels' parameters: write a binding (docs/bindings.md)")
        return [self._declared(each) for each in parameters]

    def _declared(self, parameter: KernelParameter) -> Declared:
        kind, name = kind_of(parameter), parameter.name
        if kind == "image" and not parameter.type_name.endswith("image2d_t"):
            why = "Image objects must be image2d_t" if "image1d" in parameter.type_name else VOLUMES
            raise CannotRun(f"`{name}` is an {parameter.type_name}. {why}.")
        if kind in ("image", "sampler"):
            return Declared(name, kind, None, parameter.access == "read_only", parameter.access == "write_only")
        constant = parameter.space == "constant"
        table = constant or "[" in parameter.type_name
        return Declared(name, kind, self.type_of(parameter), parameter.const or constant, like_a_table=table)

    def type_of(self, parameter: KernelParameter) -> ValueType | None:
        words = re.split(r"[(*\[]", parameter.type_name)[0].split()
        name = " ".join(word for word in words if word.strip("_") not in ("const", "volatile", "global", "constant"))
        if name not in self._types:
            self._types[name] = named_type(name) or self._inspected(name)
        return self._types[name]

    def _inspected(self, name: str) -> ValueType | None:
        """Only the compiler knows for sure what a typedef stands for."""
        answer = self._program.inspect(_TYPE_PROBE.format(name))
        size, lanes, fractional, signed = np.frombuffer(answer, np.int32, 4).tolist()
        kind = "f" if fractional else "i" if signed else "u"
        return ValueType(np.dtype(f"{kind}{size // lanes}"), lanes) if size else None
