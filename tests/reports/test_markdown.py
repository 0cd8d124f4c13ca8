from markdown_it import MarkdownIt
from sample_reports import awkward_report, device, full_matrix, report, result

from clconform.reports.formats.records import GateChange
from clconform.reports.writers import markdown


def tokens(summary):
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(summary)
    return blocks + [child for block in blocks for child in block.children or []]


def test_each_device_has_a_verdict_and_counts_by_family():
    failed = report(result(status="fail"), result("exp-32FC1", family="maths"), device=device(name="Other"))
    summary = markdown.render([report(result()), failed])
    assert "| Acme GPU 9 (Acme OpenCL 24.1) | **passed** | 1 pass |" in summary
    assert "| Other (Acme OpenCL 24.1) | **failed** | 1 pass, 1 fail |" in summary
    assert "| Family | pass | fail |\n| --- | --- | --- |\n| arithmetic | 0 | 1 |\n| maths | 1 | 0 |" in summary
    assert "not Khronos conformance" in summary


def test_gate_changes_conflicts_and_findings_are_listed():
    sample = report(
        result("add_masked-8UC1", "fail", cause="mask ignored"),
        result("add_masked-8UC3", "fail", cause="mask ignored"),
        result("exp-32FC1", conflict="OpenCV gave 3"),
        gate=[GateChange(id="add_masked-8UC1", change="new failure", detail="passed before")],
    )
    summary = markdown.render([sample])
    assert "| add_masked-8UC1 | new failure | passed before |" in summary
    assert "exp-32FC1. The first:\n\n```text\nOpenCV gave 3\n```" in summary
    assert "mask ignored (2 tests: add_masked-8UC1, add_masked-8UC3)" in summary
    assert summary.count("got 4, expected 255") == 1


def test_no_reports_do_not_read_as_a_pass():
    assert "Nothing ran" in markdown.render([])


def test_the_length_is_bounded():
    long = "x" * 10_000 + "the wrong pixel"
    sample = full_matrix(lambda name: {"status": "fail", "cause": name, "message": long, "conflict": long})
    sample.gate = [GateChange(id=each.id, change="new failure", detail=long) for each in sample.results]
    summary = markdown.render([sample])
    assert len(summary) < 30_000
    assert "12,315 more" in summary
    assert "the wrong pixel" in summary


def test_awkward_text_stays_text():
    parsed = tokens(markdown.render([awkward_report()]))
    kinds = {token.type for token in parsed}
    assert not kinds & {"html_block", "html_inline", "link_open", "image", "em_open", "code_inline"}
    cells = [token.content for token in parsed if token.type == "text"]
    assert any(cell.startswith("</script><img") and "``` | *x* [a](b)" in cell for cell in cells)
    _, block = (token.content for token in parsed if token.type == "fence")
    assert r"\x1b[31m" in block
    assert "next line\n\nclconform replay" in block
