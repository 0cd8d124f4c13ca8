"""The results as Markdown."""

from collections import Counter
from statistics import median


def _table(head, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [head, ["---"] * len(head), *rows]) + "\n"


def _name(kernel):
    return f"{kernel.package} `{kernel.entry}`"


def _result(each):
    found = sorted({kind for outcome in each.outcomes.values() for kind in outcome.kinds})
    verdict = ", ".join(found) or ("no verdict" if each.verdict == "none" else "pass")
    notes = [verdict, "with its precondition" * bool(each.entry.precondition), each.surprise.upper()]
    return ", ".join(filter(None, notes))


def kernel_tables(checked):
    ways = Counter((each.kernel.package, each.way) for each in checked)
    names = ("options", "binding", "neither")
    totals = [[package, *(ways[package, way] for way in names)] for package in sorted({package for package, _ in ways})]
    totals.append(["all", *(sum(each.way == way for each in checked) for way in names)])
    rows = [[_name(each.kernel), each.way, " and ".join(each.outcomes), _result(each)] for each in checked]
    return "\n".join(
        [
            _table(["Package", "Options alone", "A binding", "Neither"], totals),
            _table(["Kernel", "By", "On", "Result"], rows),
        ]
    )


def timing_table(kernels, outcomes):
    rows = [
        [_name(kernel), each.verdict, f"{each.seconds:.1f}", f"{each.cpu_seconds:.1f}"]
        for kernel, each in zip(kernels, outcomes, strict=True)
    ]
    medians = [f"{median(getattr(each, name) for each in outcomes):.1f}" for name in ("seconds", "cpu_seconds")]
    return _table(["Kernel", "Result", "Seconds", "CPU seconds"], [*rows, ["median", "", *medians]])


def _caught(outcome):
    return ", ".join(outcome.kinds) or ("missed" if outcome.verdict == "pass" else "no verdict")


def _counts(seeded):
    return [
        len(seeded),
        sum(each.with_original.verdict == "finding" for each in seeded),
        sum(each.without_reference.verdict == "finding" for each in seeded),
    ]


def seeded_tables(seeded):
    rules = dict.fromkeys(each.fault.rule for each in seeded)
    totals = [[rule.name, *_counts([each for each in seeded if each.fault.rule is rule])] for rule in rules]
    rows = [
        [
            _name(each.kernel),
            each.fault.rule.name,
            each.fault.line,
            _caught(each.with_original),
            _caught(each.without_reference),
        ]
        for each in seeded
    ]
    passed_over = [
        [_name(each.kernel), edit.rule.name, f"{edit.line}:{edit.column}", reason]
        for each in seeded
        for edit, reason in each.passed_over
    ]
    return "\n".join(
        [
            _table(
                ["Edit", "Kernels", "Caught with the original", "Caught with no reference"],
                [*totals, ["all", *_counts(seeded)]],
            ),
            _table(["Kernel", "Edit", "Line", "With the original", "With no reference"], rows),
            _table(["Kernel", "Edit passed over", "Place", "Why it is no fault"], passed_over),
        ]
    )
