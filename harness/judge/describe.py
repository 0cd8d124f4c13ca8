"""Puts a case's first fault into words."""

from collections.abc import Mapping

from clconform.harness.cases.case import Case, Image, pixel_text
from clconform.harness.devices.output import Output
from clconform.harness.judge.judgement import Byte, Place
from clconform.harness.oracles.expectation import Expectation
from clconform.reference.accuracy.accepted import Accepted
from clconform.reports.formats.layout import SavedImage
from clconform.reports.formats.records import Fault
from clconform.reports.formats.saved_case import View


def describe_fault(
    case: Case, expectation: Expectation, kind: Fault, where: Place, outputs: Mapping[str, Output | None], oracle: str
) -> str:
    """`outputs` are by who made them, the accused first. `oracle` is the name of whoever says what is right, if any."""
    if isinstance(where, str):
        return "\n".join(line.replace("\t", "  ") for line in where.splitlines() if line.strip())
    if isinstance(where, Byte):
        return _describe_byte(case, where, next(iter(outputs.values())))
    image, place = case.destinations[where.output], (where.row, where.col)
    shown = []
    if case.variant.operation.pointwise:
        same_size = [each for each in case.inputs if (each.rows, each.cols) == (image.rows, image.cols)]
        shown = [(each.name, pixel_text(each.pixels(case.buffers)[place])) for each in same_size]
    answers = [
        (who, pixel_text(image.pixels(out.buffers)[place]) if out else "no answer") for who, out in outputs.items()
    ]
    if kind is Fault.NEVER_WRITTEN:
        answers[0] = (
            answers[0][0],
            f"{answers[0][1]}; channel {where.channel} still holds its value from before the run",
        )
    if kind is Fault.MASKED_OFF or not oracle:
        right = "before", pixel_text(image.pixels(case.buffers)[place])
    else:
        band = next(band for band in expectation if where.row < band.rows.stop)
        within = where.row - band.rows.start, where.col
        right = oracle, _accepted(band.answers.accepted[where.output], image, within, where.channel)
    heading = f"first wrong pixel: {image.name} row {where.row}, column {where.col}, channel {where.channel} ({kind})"
    lines = [*shown, answers[0], right, *answers[1:]]
    width = max(7, *(len(who) for who, _ in lines))
    return "\n".join([heading, *(f"  {who:<{width}} {text}" for who, text in lines)])


def _accepted(accepted: Accepted, image: Image, place: tuple[int, int], channel: int) -> str:
    text = pixel_text(accepted.best[place].copy().view(image.type.dtype))
    choices: dict[str, None] = {}
    for each in accepted.alternatives():
        lo, hi = (str(bound[place][channel].view(image.type.dtype)) for bound in (each.lo, each.hi))
        choices[lo if lo == hi else f"{lo} to {hi}"] = None
        if each.lo.dtype.kind == "f" and each.may_be_nan[place][channel]:
            choices["nan"] = None
    exact = len(choices) == 1 and accepted.lo[place][channel].tobytes() == accepted.hi[place][channel].tobytes()
    return text if exact else f"{text}; accepts {' or '.join(choices)}"


def view_of(image: Image) -> View:
    """Where the image lies, as a saved case has it."""
    return View(
        name=image.name,
        buffer=image.buffer.number,
        offset=image.offset,
        step=image.step,
        rows=image.rows,
        cols=image.cols,
        type=str(image.type),
        planar=image.planar,
    )


def _describe_byte(case: Case, byte: Byte, output: Output | None) -> str:
    image = next(image for image in reversed(case.images) if image.buffer.number == byte.buffer)
    buffer = case.buffers[byte.buffer]
    text = f"first changed byte: {byte.offset} in {image.name}'s buffer"
    if not 0 <= byte.offset < buffer.size:
        return f"{text}, which is {'before its start' if byte.offset < 0 else 'past its end'}"
    row, col, channel = SavedImage(view_of(image)).position_of(byte.offset)
    text += f", at row {row}, column {col}, channel {channel} of its {image.rows} x {image.cols} ROI"
    return f"{text}: {buffer[byte.offset]} became {output.buffers[byte.buffer][byte.offset]}" if output else text
