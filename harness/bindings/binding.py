"""A binding ties a kernel with any signature to an operation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, get_args

import numpy as np
import numpy.typing as npt

from clconform.harness.bindings.batches import BatchBuilder
from clconform.harness.bindings.image_objects import asks_for_image_sizes
from clconform.harness.bindings.kernel_runner import BuiltProgram, KernelRunner, LaunchFunction
from clconform.harness.bindings.launch import Program
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Member, Subject, Unsupported, require_one_of
from clconform.harness.cases.coverage import Coverage, fixed_cases
from clconform.harness.cases.limits import Limits, Storage
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.child import Died
from clconform.harness.oracles.expectation import Oracle
from clconform.harness.oracles.model import ModelOracle
from clconform.harness.users_code import users_code
from clconform.reference.operands import Operand, Role
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.records import Device

_Storages = Storage | Mapping[str, Storage]


@dataclass(frozen=True, eq=False)
class Binding(Subject):
    """A kernel: `program` says what to build for a variant, and `launch` how to run a case."""

    program: Callable[[Variant], Program]
    launch: LaunchFunction
    # The NumPy type in which the kernel takes each parameter. Cases then hold only values that fit.
    param_types: Mapping[str, npt.DTypeLike] | Callable[[Variant], Mapping[str, npt.DTypeLike]] = field(
        default_factory=dict, kw_only=True
    )
    # Of all operands, or by name.
    storage: _Storages | Callable[[Variant], _Storages] = field(default="roi", kw_only=True)
    # Images for the kernel's own use, such as the result of a first pass. Each has the role SCRATCH.
    scratch: Callable[[Variant], Sequence[Operand]] | None = field(default=None, kw_only=True)
    # The code paths that a variant can be compiled with. The first is the plain one.
    paths: Callable[[Variant], Sequence[str]] | None = field(default=None, kw_only=True)
    # Builds many variants as one program. Launches then pass SLOT, and SLOT = -1 must do nothing.
    batch: Callable[[Sequence[Variant]], Program] | None = field(default=None, kw_only=True)
    # The built-ins that a variant computes with. It is then held to their rules, not to any formula's.
    calls: Callable[[Variant], Iterable[str]] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.storage):
            _checked_storage(self.storage)

    def paths_of(self, variant: Variant) -> Sequence[str]:
        paths = _answer("paths", Sequence, self.paths, variant) if self.paths else [""]
        if isinstance(paths, str) or not paths or not all(isinstance(each, str) for each in paths):
            raise CannotRun(f"the binding's paths function must return a list of names, not {paths!r}")
        return list(paths)

    def on_path(self, variant: Variant, path: str) -> Variant:
        variant = super().on_path(variant, path)
        if not self.scratch:
            return variant
        scratch = tuple(_answer("scratch", Sequence, self.scratch, variant))
        if not all(isinstance(each, Operand) and each.role is Role.SCRATCH for each in scratch):
            raise CannotRun("the binding's scratch function must return Operands whose role is Role.SCRATCH")
        variant = replace(variant, scratch=scratch)
        names = users_code("the binding's scratch function", lambda: [each.name for each, _ in variant.operands])
        if len(set(names)) < len(names):
            raise CannotRun(f"a scratch image needs a name of its own, but the images are {', '.join(names)}")
        return variant

    def _storage_for(self, variant: Variant) -> _Storages:
        if callable(self.storage):
            return _checked_storage(users_code("the binding's storage function", self.storage, variant))
        return self.storage

    def batch_part(self, variant: Variant) -> object:
        """Images that are stored in another way need another kernel entry."""
        return repr(self._storage_for(variant))

    @property
    def batch_key(self) -> object:
        return self.batch

    def limits(self, variant: Variant) -> Limits:
        types = self.param_types
        given = _answer("param_types", Mapping, types, variant) if callable(types) else types
        held_in = users_code(
            "the binding's param_types", lambda: {name: np.dtype(each) for name, each in given.items()}
        )
        operands = [operand.name for operand, _ in variant.operands]
        storage = self._storage_for(variant)
        for name in storage if isinstance(storage, Mapping) else ():
            if name not in operands:
                raise unknown("operand in `storage`", name, operands)
        return replace(
            super().limits(variant),
            param_types=held_in,
            storage=storage,
        )

    def oracle(self, session: DeviceSession, variant: Variant) -> Oracle:
        calls = frozenset(_answer("calls", Iterable, self.calls, variant) if self.calls else ())
        traits, limits = session.traits, self.limits(variant)
        # Any device may flush denormals as it reads or writes an image object of floats.
        if any(pixel.depth == "32F" and limits.storage_of(each.name) == "image" for each, pixel in variant.operands):
            traits = replace(traits, denormals=False)
        return ModelOracle(replace(Maths.of(variant.signature, traits), calls=calls))

    def own_program(self, variant: Variant) -> Program:
        program: Program = _answer("program", Program, self.program, variant)
        return program

    def lacking(self, device: Device, variant: Variant) -> str:
        """What the variant needs that the device does not have."""
        if device.doubles and device.int64:
            return ""
        return missing_feature(device, variant) or missing_feature(device, variant, self.own_program(variant))

    def runner(self, program: BuiltProgram, variant: Variant) -> KernelRunner:
        """A subclass can look at the kernel's parameters here, and fit its launches and limits to them."""
        return KernelRunner(program, self.launch, self.limits(variant))

    def _runner_on_device(self, program: BuiltProgram, variant: Variant) -> KernelRunner:
        runner, (cols, rows) = self.runner(program, variant), program.process.found.max_image
        if all(runner.limits.storage_of(operand.name) != "image" for operand, _ in variant.operands):
            return runner
        if not rows:
            raise Unsupported("the device has no image objects")
        larger = not asks_for_image_sizes(program.source.text)
        return replace(runner, limits=replace(runner.limits, largest_image=(rows, cols), larger_destinations=larger))

    def prepare(self, session: DeviceSession, variant: Variant, batch: Sequence[Member] = ()) -> KernelRunner:
        if reason := self.lacking(session.device, variant):
            raise Unsupported(reason)
        if batch and (
            place := session.kept(BatchBuilder[Member, BuiltProgram]).slot_of(
                (self, variant), batch, _runs_on, self._in_batch
            )
        ):
            return replace(self._runner_on_device(place.program, variant), slot=place.slot, build=place.build)
        build = partial(BuiltProgram, session.opencl, self.own_program(variant))
        try:
            return self._runner_on_device(build(), variant)
        except Died:  # blamed on this program only if it also kills a fresh process
            return self._runner_on_device(build(), variant)

    def _in_batch(self, session: DeviceSession, members: Sequence[Member]) -> BuiltProgram:
        assert self.batch
        program = BuiltProgram(session.opencl, _answer("batch", Program, self.batch, [each for _, each in members]))
        binding, variant = members[0]
        assert isinstance(binding, Binding)
        runner = binding.runner(program, variant)
        runner.finish_compiling(next(fixed_cases(variant, runner.limits, Coverage.EDGES)).case())
        return program


def _checked_storage(given: _Storages) -> _Storages:
    for storage in given.values() if isinstance(given, Mapping) else [given]:
        require_one_of("`storage`", storage, get_args(Storage))
    return given


def missing_feature(device: Device, variant: Variant, program: Program | None = None) -> str:
    depths = variant.signature.depths
    if not device.doubles and ("64F" in depths or (program and program.needs_doubles)):
        return "the device has no doubles"
    if not device.int64 and (depths & {"64S", "64U"} or (program and program.needs_int64)):
        return "the device has no 64-bit integers"
    return ""


def _runs_on(device: Device, member: Member) -> bool:
    binding, variant = member
    return isinstance(binding, Binding) and not binding.lacking(device, variant)


def _answer(name: str, kind: Any, function: Callable[..., object], argument: object) -> Any:
    answer = users_code(f"the binding's {name} function", function, argument)
    if not isinstance(answer, kind):
        raise CannotRun(f"the binding's {name} function must return a {kind.__name__}, not {answer!r:.200}")
    return answer
