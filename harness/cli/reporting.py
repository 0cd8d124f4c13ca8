"""`baseline`, `diff` and `merge`: the commands that only read and write reports."""

import tempfile
from contextlib import closing
from pathlib import Path

from clconform.reports.errors import CannotRun
from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.storage import load_reports, read_text
from clconform.reports.gate import baseline
from clconform.reports.gate.diff import differences
from clconform.reports.gate.merge import merge
from clconform.reports.gate.verdict import describe_counts, verdict
from clconform.reports.writers.terminal import difference_text, summary


def baseline_command(report: Path, output: Path) -> None:
    reports = load_reports(report)
    text = read_text(output, baseline.MAX_BASELINE_BYTES) if output.exists() else ""
    known = baseline.parse(text, str(output)) if text.strip() else baseline.Baseline()
    known.accept(reports)
    try:
        # Written beside it and then renamed, so that a full disk cannot cost the user their comments.
        with tempfile.TemporaryDirectory(dir=output.resolve().parent) as scratch:
            Path(scratch, "new").write_text(known.render(), "utf-8")
            Path(scratch, "new").replace(output.resolve())
    except OSError as error:
        raise CannotRun(f"cannot write {output}: {error.strerror}") from error
    print(f"{output}: {describe_counts([result for each in reports for result in each.results])}")


def diff_command(old: Path, new: Path) -> int:
    found = differences(load_reports(old), load_reports(new))
    print("\n\n".join(map(difference_text, found)))
    return int(any(difference.regressions for difference in found))


def merge_command(paths: list[Path], out: str) -> int:
    from clconform.reports.writers import files  # its templates are of no use to the other commands

    is_input = any(path.resolve().is_relative_to(Path(out).resolve()) for path in paths)
    with closing(OutFolder(Path(out))) as folder:
        try:
            reports = merge([report for path in paths for report in load_reports(path)])
        except CannotRun:
            if not is_input:
                folder.set_aside()
            raise
        folder.set_aside()
        for report in reports:
            for result in report.results:
                files.write_evidence(folder, report, result)
        files.write_reports(folder, reports)
        folder.discard_previous()
    print(summary(reports, out).strip())
    return max(verdict(report).exit_status for report in reports)
