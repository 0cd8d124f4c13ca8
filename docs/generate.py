"""Writes docs/operations.md and docs/allowances.md from the records: `python docs/generate.py`."""

from pathlib import Path

from clconform.reference.allowances.documented import DOCUMENTED
from clconform.reference.allowances.opencv_cpu import CPU_ALLOWANCES, CPU_GAPS
from clconform.reference.catalogue import CATALOGUE, FAMILIES
from clconform.reference.depths import USUAL_DEPTHS

NOTICE = "<!-- Written by docs/generate.py. Change the records in reference/, and run it. -->"


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def operation_row(op):
    first = [signature.sources[0] for signature in op.signatures]
    depths = " ".join(dict.fromkeys(pixel.depth for pixel in first)).replace(" ".join(USUAL_DEPTHS), "all")
    every_mix = op.signatures[0].mixed and depths.startswith("all")
    return [
        f"`{op.name}`",
        f"`{op.formula}`" + (", where the mask is set" if op.masked else ""),
        depths.replace("all", "every mix" if every_mix else "all").replace(" 16F", ", and 16F"),
        " ".join(sorted({str(pixel.channels) for pixel in first})),
        ", ".join(param.name for param in op.params),
    ]


def operations():
    parts = [
        f"{NOTICE}\n# Operations",
        f"There are {len(CATALOGUE)}. `a` and `b` are the sources. Depths and channels are the first source's; "
        f'"all" is {", ".join(USUAL_DEPTHS)}. Parameters are listed in the order in which a kernel takes them. '
        "A `scalar` has one value for each channel. Integer results round half to even and saturate, and "
        "integer x / 0 is 0.",
        "Where a row lists 16F, your own kernel is tested on it only if you name a 16F type.",
        "A filter's window has `window_rows` x `window_cols` pixels, or `window` each way, and its anchor (the middle, "
        "if there is no parameter) lies on the result's pixel. Unless `isolated` is 1 it reads the ROI's parent, and "
        "the `border` (`replicate`, `reflect101`, `constant` or `reflect`) starts where that ends. A constant border "
        "is 0, but `erode` and `dilate` leave it out. Their `shape` is OpenCV's `rect`, `cross` or `ellipse`. A "
        "`sigma` of 0 stands for OpenCV's default weights. The types of `sobel*` and `filter2d` name the result's "
        "depth, as in `8UC1-to-16S`: the source's own, 16S for 8U, or 32F or 64F for any integer.",
        "The source of a resize, a warp or `pyr_down` has `src_rows` x `src_cols` pixels, and a resize's `scale` is "
        "source / destination. A warp's `matrix` is 2 x 3 and takes the destination to the source; its `border` is "
        "`constant` (the `scalar`) or `replicate`. That of `pyr_down` is `reflect101`, `replicate`, `reflect` or "
        "`wrap`. A `lut` test names its table's type where that differs, as in `8UC3-32FC1`.",
        "A `_parent` border reads the pixels of the image that its ROI was cut from. "
        "The source of NV12 is one 8UC1 image: the Y rows, then half as many rows of U, V pairs.",
    ]
    for family in FAMILIES:
        rows = [operation_row(op) for op in CATALOGUE.values() if op.family == family]
        parts += [f"## {family}", table(["Name", "Result", "Depths", "Channels", "Parameters"], rows)]
    return "\n\n".join(parts) + "\n"


def allowances():
    documented, on_cpu, gaps = (
        [[f"`{each.name}`", ", ".join(each.versions) or "all", each.reason] for each in exemptions]
        for exemptions in (DOCUMENTED, CPU_ALLOWANCES, CPU_GAPS)
    )
    parts = [
        f"{NOTICE}\n# Allowances",
        "An allowance is a named, narrow reason to accept a result that the model rejects. A report counts the "
        "elements that needed each one.",
        "## For `--allow`",
        "These are what OpenCV's documentation allows, and the precision that its weights have by design. "
        "The `opencv` target has those of its version on, and `builtin` none. `--allow` takes any.",
        table(["Name", "Versions", "Reason"], documented),
        "## CPU OpenCV's known deviations",
        "These excuse the second reference, never a device. Any other disagreement with the model is a "
        "reference conflict.",
        table(["Name", "Versions", "Reason"], on_cpu),
        "## Calls that are not put to CPU OpenCV",
        "The model alone judges these cases.",
        table(["Name", "Versions", "Reason"], gaps),
    ]
    return "\n\n".join(parts) + "\n"


PAGES = {"operations.md": operations, "allowances.md": allowances}

if __name__ == "__main__":
    for name, render in PAGES.items():
        Path(__file__).with_name(name).write_text(render(), "utf-8")
