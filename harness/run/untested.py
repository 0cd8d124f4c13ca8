"""Says what a test left untested, so that a pass claims no more than it showed."""

from dataclasses import replace

from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.harness.checking.score import Score
from clconform.reference.params import Int, Real
from clconform.reports.formats.records import Device


def untested(variant: Variant, limits: Limits, device: Device, score: Score) -> list[str]:
    stepped = [pixel for operand, pixel in variant.operands if limits.storage_of(operand.name) in ("roi", "pitched")]
    whole = [name for name, dtype in limits.param_types.items() if dtype.kind != "f"]
    real = [param for param in variant.operation.params if isinstance(param, Real) and not isinstance(param, Int)]
    fractional = [param.name for param in real if param.name in whole]
    grain = "the pixel size" if limits.word_size == 1 else f"{limits.word_size} bytes"
    gaps = {
        f"offsets and steps that are not multiples of {grain}": any(
            limits.unit(pixel) > pixel.dtype.itemsize for pixel in stepped
        ),
        "in-place use": limits.in_place == "never" and bool(replace(limits, in_place="also").aliases(variant)),
        "writes outside an image object, as the program asks for the size of one": not limits.larger_destinations
        and any(limits.storage_of(variant.operands[each][0].name) == "image" for each in variant.destinations),
        "a destination apart from the source": limits.in_place == "only",
        "steps of 2^23 bytes or more": bool(stepped) and not limits.long_steps,
        "sizes that are not multiples of {} rows and {} columns".format(*limits.size_multiple): max(
            limits.size_multiple
        )
        > 1,
        "sizes below {} rows or {} columns".format(*limits.least_size): max(limits.least_size) > 1,
        f"values of {', '.join(fractional)} that the kernel's integer type cannot hold": bool(fractional),
        "a scalar that differs between channels": limits.same_in_every_channel and variant.src.channels > 1,
        "sweeps and large images, which are too slow on a simulator": device.kind == "simulator",
    }
    for operand, _ in variant.operands:
        if operand.values and operand.values.low < operand.values.high:
            gaps[f"values of {operand.name} outside {operand.values.low:g} to {operand.values.high:g}"] = True
    gaps |= {param.untested: True for param in variant.operation.params if param.untested}
    reasons = [*(each.reason for each in score.declined), *score.not_run]
    return [text for text, holds in gaps.items() if holds] + [f"cases that did not run: {why}" for why in reasons]
