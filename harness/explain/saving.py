"""Turns a case, what was expected of it and its invocation into their stored form, and back."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from clconform.harness.cases.case import DEFAULT_WORK_GROUP, Buffer, Case, Image
from clconform.harness.cases.limits import Limits, Storage
from clconform.harness.cases.parameters import context_for
from clconform.harness.cases.variant import Variant
from clconform.harness.checking.checker import Observation
from clconform.harness.devices.invocation import Invocation
from clconform.harness.devices.stored_launches import stored_invocation
from clconform.harness.judge.describe import view_of
from clconform.harness.opencv.calls import chosen_call
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.depths import Array
from clconform.reference.operands import Border, Operand, Params, Role
from clconform.reports.errors import CannotRun
from clconform.reports.formats import layout
from clconform.reports.formats.saved_case import (
    MAX_BUFFER_BYTES,
    ExpectedValues,
    Packed,
    Range,
    SavedCase,
    View,
)


def with_case(blank: SavedCase, observation: Observation, invocation: Invocation | None) -> SavedCase:
    """`blank` says whose case it is. This adds the case, what was expected and what happened."""
    case, expectation, _, output = observation
    operation = case.variant.operation
    views = [_view(image, operand) for image, (operand, _) in zip(case.images, case.variant.operands, strict=True)]
    inputs, outputs = len(case.inputs), len(case.destinations)
    call = chosen_call(case, may_leave_out=True) if blank.target.lower() == "opencv" else None
    return structs.replace(
        blank,
        params={param.name: param.stored(case.params[param.name]) for param in operation.params},
        param_shapes={
            name: "scalar" if isinstance(value, tuple) else list(value.shape)
            for name, value in case.params.items()
            if isinstance(value, tuple | np.ndarray)
        },
        buffers=[_pack(buffer) for buffer in case.buffers],
        sources=views[: len(case.sources)],
        mask=views[inputs - 1] if case.mask else None,
        destinations=views[inputs : inputs + outputs],
        scratch=views[inputs + outputs :],
        work_group=None if case.work_group == DEFAULT_WORK_GROUP else case.work_group,
        expected=[_expected(bands) for bands in zip(*(band.answers.accepted for band in expectation), strict=True)],
        after=[_pack(buffer) for buffer in output.buffers] if output else [],
        kernel=stored_invocation(invocation.source, invocation.launches) if invocation else None,
        opencv_call=call.expression if call else None,
        opencv_gives=call.gives if call else "nothing",
    )


def _pack(array: Array) -> Packed:
    return Packed.of(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


def _view(image: Image, operand: Operand) -> View:
    return structs.replace(
        view_of(image),
        in_out=operand.role is Role.IN_OUT,
        border=(*image.border,) if operand.reads_parent or image.storage == "image" else None,
    )


def _expected(bands: Sequence[Accepted]) -> ExpectedValues:
    """A band may have fewer alternatives than another; it then repeats its last."""
    choices = [list(band.alternatives()) for band in bands]
    ranges = []
    for index in range(max(map(len, choices))):
        parts = [each[min(index, len(each) - 1)] for each in choices]
        lo, hi, nan = (
            _pack(np.concatenate([getattr(part, name) for part in parts])) for name in ("lo", "hi", "may_be_nan")
        )
        ranges.append(Range(dtype=parts[0].lo.dtype.name, lo=lo, hi=hi, nan=nan))
    return ExpectedValues(ideal=_pack(np.concatenate([band.best for band in bands])), ranges=ranges)


def _restored_params(saved: SavedCase, variant: Variant, first: Image) -> Params:
    params: dict[str, object] = {}
    context = context_for(variant, Limits(), (first.rows, first.cols), params)
    for param in variant.operation.params:
        try:
            params[param.name] = param.restored(saved.params.get(param.name, []), context)
        except ValueError as error:
            raise CannotRun(
                f"the saved case is damaged: its {param.name} does not fit the operation: {error}"
            ) from None
    return params


def _storage(view: View, saved: SavedCase, limits: Limits | None) -> Storage:
    """A kernel that cannot be told where the image lies would fail through no fault of its own."""
    if limits is None:
        launches = saved.kernel.launches if saved.kernel else []
        is_object = any(each.image and each.image.buffer == view.buffer for x in launches for each in x.arguments)
        return "image" if is_object else "planar" if view.planar else "roi"
    storage, image = limits.storage_of(view.name), layout.SavedImage(view)
    spare_columns = (view.border or Border())[3] if storage == "image" else 0
    row_fits = storage in ("roi", "pitched") or view.step == image.row_size + spare_columns * image.pixel_size
    if not row_fits or (view.offset and storage != "roi") or view.planar != (storage == "planar"):
        raise CannotRun(f"the kernel now stores {view.name} as {storage!r}, which cannot hold it as it was saved")
    return storage


def restored_case(saved: SavedCase, variant: Variant, limits: Limits | None) -> Case:
    """Everything is checked before anything is unpacked. `limits` are today's kernel's, or None for the saved one."""
    views = [*saved.sources, *([saved.mask] if saved.mask else []), *saved.destinations, *saved.scratch]
    wanted = [(operand.name, str(pixel)) for operand, pixel in variant.operands]
    layout.require([(view.name, view.type) for view in views] == wanted, "its images do not fit it")
    layout.require(len(saved.buffers) <= len(views), "it has more buffers than images")
    layout.require(sum(buffer.size for buffer in saved.buffers) <= MAX_BUFFER_BYTES, "its buffers pass 2 GiB")
    layout.check(saved)
    images = [
        Image(view.name, Buffer(view.buffer), view.offset, view.step, view.rows, view.cols, pixel)._replace(
            border=Border(*view.border or ()), storage=_storage(view, saved, limits)
        )
        for view, (_, pixel) in zip(views, variant.operands, strict=True)
    ]
    params = _restored_params(saved, variant, images[0])
    buffers = [layout.unpack(buffer) for buffer in saved.buffers]
    return Case(variant, buffers, images, params, saved.work_group or DEFAULT_WORK_GROUP)
