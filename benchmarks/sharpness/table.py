"""The benchmark's figures, as text."""

from statistics import median

from benchmarks.sharpness.specimen import Kind

_HEADINGS = (
    "Kind",
    "Kernels",
    "Right on every seed",
    "Needed Oclgrind",
    "Shrunk to one pixel",
    "Most pixels",
    "Seconds with shrinking: median",
    "Longest",
)


def line(outcome):
    first = outcome.first
    notes = [f"{first.seconds:.1f} s", first.failure.kinds[0] if first.failure else first.status]
    notes += [f"{outcome.pixels} px"] if outcome.pixels else []
    notes += ["on Oclgrind"] if outcome.simulated else []
    notes += ["NOT SHRUNK TO ONE PIXEL OR WINDOW"] if outcome.shrunk_too_little else []
    notes += [f"WRONG VERDICT on seeds {outcome.missed_seeds}"] if outcome.missed_seeds else []
    return f"{outcome.specimen.name}: {', '.join(notes)}"


def table(outcomes):
    rows = [_HEADINGS, ["---"] * len(_HEADINGS)]
    for kind in Kind:
        if group := [outcome for outcome in outcomes if outcome.specimen.kind is kind]:
            rows.append([kind.value, *_figures(group)])
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _figures(group):
    pixels = [outcome.pixels for outcome in group if outcome.pixels]
    seconds = [outcome.first.seconds for outcome in group]
    return [
        len(group),
        sum(not outcome.missed_seeds for outcome in group),
        sum(outcome.simulated for outcome in group),
        pixels.count(1) if pixels else "",
        max(pixels, default=""),
        f"{median(seconds):.1f}",
        f"{max(seconds):.1f}",
    ]
