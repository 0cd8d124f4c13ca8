"""What users have stored must open in every later release. tests/stored/ has a sample of each released format."""

import json
import shutil

import msgspec
import pytest
from support import DEVICE, ROOT, clconform

from clconform.reports.errors import CannotRun
from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.storage import load_case, load_fuzz_failures, load_report
from clconform.reports.gate import baseline

V1, V2 = (ROOT / "tests" / "stored" / version for version in ("v1", "v2"))


def leaves(value, path=()):
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return {place: leaf for key, each in pairs for place, leaf in leaves(each, (*path, key)).items()}
    return {path: value}


@pytest.mark.parametrize("path", sorted(V1.glob("*.json")), ids=lambda path: path.name)
def test_version_1_loses_nothing_but_what_moved(path):
    load = load_report if "report" in path.name else load_case
    old, new = leaves(json.loads(path.read_text())), leaves(json.loads(msgspec.json.encode(load(path))))
    moved = {"version", "failed_mask"}
    if "parent" in path.name:
        moved |= {"sources", "margin_top", "margin_bottom", "margin_left", "margin_right"}
    assert [place for place, leaf in old.items() if new.get(place) != leaf and moved.isdisjoint(place)] == []
    for place, mask in old.items():
        if place[-1] == "failed_mask":
            assert new[(*place[:-2], "fixed", "failing", "wrong value")] == mask


def test_a_version_1_case_that_reads_its_parent_replays(tmp_path):
    command = ["replay", V1 / "parent-case.json", "--device", DEVICE]
    assert "FAIL: wrong value" in clconform(*command, cwd=tmp_path).text
    assert clconform(*command, "--target", "builtin", cwd=tmp_path).status == 0


def test_version_1_opens_whole(tmp_path):
    text = (V1 / "baseline.txt").read_text()
    upgraded = baseline.parse(text, "baseline.txt").render()
    assert sorted(upgraded.replace("wrong-value:", "").split()) == sorted(text.replace("line 1", "line 2").split())
    replayed = clconform("replay", V1 / "case.json", "--device", DEVICE, cwd=tmp_path)
    assert (replayed.status, "wrong value" in replayed.text) == (1, True)
    assert clconform("merge", V1 / "report.json", cwd=tmp_path).status == 1


@pytest.mark.parametrize(
    "path", sorted([*V2.glob("*-report.json"), *V2.glob("*-case.json")]), ids=lambda path: path.name
)
def test_version_2_loses_nothing(path):
    load = load_report if "report" in path.name else load_case
    assert leaves(json.loads(path.read_text())).items() <= leaves(json.loads(msgspec.json.encode(load(path)))).items()


# The last two were saved from a driver that was made faulty, so they pass on a sound one.
@pytest.mark.parametrize(("name", "status"), [("kernel", 1), ("image", 1), ("driver", 0), ("probe", 0)])
def test_a_version_2_case_replays(tmp_path, name, status):
    finished = clconform("replay", V2 / f"{name}-case.json", "--device", DEVICE, cwd=tmp_path)
    assert finished.status == status, finished.text


def test_version_2_opens_whole(tmp_path):
    text = (V2 / "baseline.txt").read_text()
    assert baseline.parse(text, "baseline.txt").render() == text
    stored = json.loads((V2 / "fuzz-failures.json").read_text())["failures"]
    assert stored
    assert json.loads(msgspec.json.encode(load_fuzz_failures(V2))) == stored
    for report in V2.glob("*-report.json"):
        assert clconform("merge", report, "--out", report.stem, cwd=tmp_path).status == 1


def test_a_journal_cut_short_keeps_its_whole_lines(tmp_path):
    report = json.loads((V1 / "report.json").read_text())
    first, second = map(json.dumps, report["results"][:2])
    (tmp_path / "report.json").write_text(json.dumps({**report, "complete": False, "results": []}))
    (tmp_path / "journal.jsonl").write_text(f"{first}\n{second[:50]}")
    assert [result.id for result in load_report(tmp_path / "report.json").results] == [report["results"][0]["id"]]


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda case: case.update(version=3), "format version 3"),
        (lambda case: case.update(format="clconform-report"), "not a clconform-case"),
        (lambda case: case.pop("buffers"), "missing required field `buffers`"),
        (lambda case: case["buffers"][0].update(size=2**40), "damaged"),
        (lambda case: [each.update(size=2**31 - 1) for each in case["buffers"]], "pass 2 GiB"),
        (lambda case: case["buffers"][0].update(data="AAAA"), "damaged"),
        (lambda case: case["sources"][0].update(rows=2**30), "outside its buffer"),
        (lambda case: case["kernel"]["launches"][0].update(global_size=[2**30, 2**30]), "absurd"),
        (lambda case: case["kernel"]["launches"][0]["arguments"].pop(), "does not fit its kernel"),
        (lambda case: case.update(op="mine", target="evil.py", expected=[]), "no expected values"),
    ],
)
def test_a_damaged_case_is_refused_and_runs_no_python(tmp_path, spoil, problem):
    case = json.loads((V1 / "case.json").read_text())
    spoil(case)
    (tmp_path / "case.json").write_text(json.dumps(case))
    (tmp_path / "evil.py").write_text("open('ran', 'w')")
    finished = clconform("replay", "case.json", "--device", DEVICE, cwd=tmp_path)
    assert (finished.status, problem in finished.text) == (2, True), finished.text
    assert not (tmp_path / "ran").exists()


def test_a_case_of_a_users_own_operation_replays_by_its_saved_answers(tmp_path):
    case = json.loads((V1 / "case.json").read_text()) | {"op": "mine", "target": "evil.py"}
    (tmp_path / "case.json").write_text(json.dumps(case))
    (tmp_path / "evil.py").write_text("open('ran', 'w')")
    assert "FAIL: wrong value" in clconform("replay", "case.json", "--device", DEVICE, cwd=tmp_path).text
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("command", [["baseline", "report.json", "-o", "known.txt"], ["diff", *["report.json"] * 2]])
def test_a_damaged_mask_is_refused(tmp_path, command):
    (tmp_path / "report.json").write_text(
        (V1 / "report.json").read_text().replace('"failed_mask":"', '"failed_mask":"z')
    )
    finished = clconform(*command, cwd=tmp_path)
    assert (finished.status, "is damaged" in finished.text) == (2, True)


def test_a_damaged_report_is_refused(tmp_path):
    (tmp_path / "report.json").write_bytes((V1 / "report.json").read_bytes()[:900])
    with pytest.raises(CannotRun, match=r"report\.json is damaged"):
        load_report(tmp_path / "report.json")


def test_a_baseline_never_overwrites_another_kind_of_file(tmp_path):
    shutil.copy(V1 / "case.json", tmp_path)
    assert clconform("baseline", V1 / "report.json", "-o", "case.json", cwd=tmp_path).status == 2
    assert (tmp_path / "case.json").read_text() == (V1 / "case.json").read_text()


def test_a_folder_has_one_writer_and_removes_nothing_outside_itself(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "precious.previous").write_text("mine")
    (tmp_path / "out" / ".clconform-files").write_text(f"../precious.previous\n{tmp_path}/precious.previous\n")
    folder = OutFolder(tmp_path / "out")
    with pytest.raises(CannotRun, match="another clconform"):
        OutFolder(tmp_path / "out")
    folder.discard_previous()
    folder.close()
    assert (tmp_path / "precious.previous").exists()
