"""What the names of a kernel's arguments suggest."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from clconform.harness.signatures.declarations import Declared

_INPUT = r"i|in|input|src|source|from|orig|original"
_OUTPUT = r"o|out|output|dst|dest|destination|res|result|to|target"
_FILLER = (
    r"ptr|p|g|d|buf|buffer|data|img|image|array|mat|frame|row|line|n|num|nb|number|of|in_(bytes|pixels?|elements)|bytes"
)
_TABLE = r"k|kern|kernel|filter|taps|weights?|coef+s?|coefficients|lut\w?|\w?table|tab|palette|matrix"
# Each is a pattern for the end of a name. What comes before it says whose size, step or offset that is.
_PLAIN = {
    "cols": r"width|cols|columns",
    "rows": r"height|rows",
    "step": r"step|stride|pitch",
    "offset": r"offset|offs|ofs",
    "channels": r"channels|\bcn|\bnch|\bnc",
}
# These could mean something else, so they count only where no plain name does.
_TERSE = {
    "cols": r"\b[io]?(w|wd|wid|col|n ?x|(size|dim|res) ?x|x ?(size|dim|res))",
    "rows": r"\b[io]?(h|ht|hgt|row|n ?y|(size|dim|res) ?y|y ?(size|dim|res))",
    "depth": r"\b(depth|slices|n ?z|(size|dim|res) ?z|z ?(size|dim|res))",
    "count": r"\b(n|num|count|size|len|length|total|numel|dims?|n?(pix|pixels|elems|elements|items|threads))",
}


class Measure(NamedTuple):
    what: str  # cols, rows, depth, count, step, offset or channels
    owner: str = ""  # the image argument that it measures, if the name or position says


def _words(name: str) -> str:
    """`srcStep1` becomes `src step 1`."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", name)).lower()


def _stem(words: str) -> str:
    return re.sub(rf"\b({_FILLER.replace('_', ' ')})\b|ptr\b| ", "", words)


def _says(pattern: str, name: str) -> bool:
    return bool(re.search(rf"\b({pattern})(ptr)?\b", _words(name)))


def like_an_input(name: str) -> bool:
    return _says(_INPUT, name) and not like_an_output(name)


def like_an_output(name: str) -> bool:
    return _says(_OUTPUT, name)


def like_a_mask(name: str) -> bool:
    return _says("mask", name)


def like_a_table(name: str) -> bool:
    return _says(_TABLE, name)


def like_a_limit(name: str) -> str:
    """`low`, `high` or neither."""
    return (
        "low" if _says(r"\w*min|minimum|lo|low|lower", name) else "high" * _says(r"\w*max|maximum|hi|high|upper", name)
    )


def names_an_axis(name: str) -> bool:
    return _says(r"(n|size|dim|res)?[xy](size|dim|res)?", name)


def _owner(stem: str, images: Sequence[Declared]) -> str | None:
    """Empty if the stem names no image in particular, and None if it names something else."""
    if not stem:
        return ""
    found = [each.name for each in images if stem in (_stem(_words(each.name)), each.name.lower())]
    if re.fullmatch(_INPUT, stem):
        found += [each.name for each in images if like_an_input(each.name) or each.read_only] + [images[0].name]
    if re.fullmatch(_OUTPUT, stem):
        found += [each.name for each in images if like_an_output(each.name) or each.write_only] + [images[-1].name]
    return found[0] if found else None


def _measure(name: str, patterns: dict[str, str], images: Sequence[Declared], after: str) -> Measure | None:
    """`after` is the pointer that the argument follows, with only that pointer's step between them."""
    words = re.sub(r" (in )?(bytes|pixels?|elements)$", "", _words(name)) if patterns is _PLAIN else _words(name)
    for what, pattern in patterns.items():
        if match := re.fullmatch(rf"(?P<stem>.*?)(?P<end>{pattern})(?P<number> [0-9]+)?", words):
            prefix = match["end"][0] if match["end"][0] in "io" and patterns is _TERSE and what != "count" else ""
            owner = _owner(_stem(match["stem"] + prefix + (match["number"] or "")), images)
            if what in ("step", "offset") and not owner and after:
                owner = after
            return None if owner is None else Measure(what, owner)
    return None


def measures(arguments: Sequence[Declared], images: Sequence[Declared]) -> dict[str, Measure]:
    """Those of the integer arguments that seem to be sizes, steps and offsets."""
    found: dict[str, Measure] = {}
    for patterns in (_PLAIN, _TERSE) if images else ():
        after = ""
        for argument in arguments:
            measure = _measure(argument.name, patterns, images, after) if argument.is_integer else None
            if measure and measure not in found.values():
                found.setdefault(argument.name, measure)
            is_step = measure is not None and measure.what == "step"
            after = argument.name if argument in images and argument.kind == "pointer" else after if is_step else ""
    # A lone `stride` serves every buffer, whichever it follows.
    steps = [name for name, measure in found.items() if measure.what == "step"]
    if len(steps) == 1 and sum(each.kind == "pointer" for each in images) > 1:
        found[steps[0]] = _measure(steps[0], _PLAIN, images, after="") or Measure("step")
    return {name: measure for name, measure in found.items() if _is_likely(name, measure, list(found.values()))}


def _is_likely(name: str, measure: Measure, every: Sequence[Measure]) -> bool:
    kinds = {each.what for each in every}
    if measure.what == "count":  # beside a width, `size` is more likely a filter's
        return "cols" not in kinds
    if measure.what == "offset":  # a bare `offset` may as well be added to each pixel
        return bool(measure.owner) and (_words(name) != "offset" or Measure("step", measure.owner) in every)
    if measure.what == "depth":
        return {"cols", "rows"} <= kinds
    return len(name) > 1 or {"cols", "rows"} <= kinds or measure.what == "cols"
