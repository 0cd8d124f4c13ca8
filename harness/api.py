"""The public Python API. docs/bindings.md shows how to use it."""

from importlib import import_module
from typing import TYPE_CHECKING

from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.image_objects import image_object, sampler
from clconform.harness.bindings.launch import SLOT, Launch, Program, standard_arguments, vector
from clconform.harness.bindings.subject import NO_REFERENCE
from clconform.harness.cases.case import Buffer, Case, Image
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.protocol import Local, Table
from clconform.harness.host.subject import host_function
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.plugin.kernel_tests import kernel_tests
from clconform.harness.plugin.suite import conformance_tests
from clconform.harness.properties.editable_case import case_of
from clconform.reference.accuracy import functions
from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.interval import Interval, within_ulps
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.footprints import ELEMENT, PIXEL, REDUCTION, WHOLE, Mapped, Window
from clconform.reference.operands import Border, Operand, Region, Role, Values, with_margin
from clconform.reference.operation import FIXED_ORDER, Maths, Operation
from clconform.reference.params import Choice, Int, NumberArray, Param, PerChannel, Real
from clconform.reference.pixels import PixelType, Signature, signatures, vector_name
from clconform.reports.errors import CannotRun

if TYPE_CHECKING:
    from clconform.harness.properties.cases import cases
    from clconform.harness.properties.device import CaseRunner
    from clconform.harness.properties.images import images

# These bring in Hypothesis or pytest, which take long to import, so each is loaded when it is first used.
_LOADED_LATE = {"cases": "cases", "images": "images", "CaseRunner": "device"}


def __getattr__(name: str) -> object:
    if name not in _LOADED_LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"clconform.harness.properties.{_LOADED_LATE[name]}"), name)


__all__ = [
    "CATALOGUE",
    "ELEMENT",
    "FIXED_ORDER",
    "NO_REFERENCE",
    "PIXEL",
    "REDUCTION",
    "SLOT",
    "WHOLE",
    "Accepted",
    "Binding",
    "Border",
    "Buffer",
    "CannotRun",
    "Case",
    "CaseRunner",
    "Choice",
    "Image",
    "Int",
    "Interval",
    "Launch",
    "Local",
    "Mapped",
    "Maths",
    "NumberArray",
    "Operand",
    "Operation",
    "Param",
    "PerChannel",
    "PixelType",
    "Program",
    "Real",
    "Region",
    "Role",
    "Signature",
    "Table",
    "Tolerance",
    "Values",
    "Variant",
    "Window",
    "case_of",
    "cases",
    "conformance_tests",
    "functions",
    "host_function",
    "image_object",
    "images",
    "kernel_tests",
    "sampler",
    "saturate",
    "signatures",
    "standard_arguments",
    "vector",
    "vector_name",
    "with_margin",
    "within_ulps",
]
