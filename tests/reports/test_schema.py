import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import msgspec
import numpy as np
import pytest
from sample_reports import copy_case, report, result, run

from clconform.reports.formats.records import STATUSES, GateChange
from clconform.reports.writers import schema

DOCS = Path(__file__).parents[2] / "docs"
CASE = copy_case(np.ones((2, 3, 1), "f4"), mask=np.ones((2, 3, 1), "u1"), params={"scale": ["nan"]})
REPORT = report(
    *(result(status=status, case=CASE) for status in STATUSES),
    run=run(shard=(1, 2)),
    gate=[GateChange(id="add-8UC3", change="new failure")],
)


def as_json(record):
    return json.loads(msgspec.json.encode(record))


def test_the_published_schemas_are_current(tmp_path):
    command = [sys.executable, "-m", schema.__name__]
    subprocess.run([*command, tmp_path], check=True)
    for name in ("report.schema.json", "case.schema.json"):
        published, current = (json.loads((folder / name).read_text()) for folder in (DOCS, tmp_path))
        assert published == current, f"run: {' '.join(command)} docs"


@pytest.mark.parametrize(("record", "make_schema"), [(REPORT, schema.report_schema), (CASE, schema.case_schema)])
def test_records_validate_but_not_under_another_version(record, make_schema):
    jsonschema.validate(as_json(record), make_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(as_json(record) | {"version": 99}, make_schema())


@pytest.mark.parametrize("change", [{"status": "fine"}, {"cases": -1}, {"id": None}])
def test_a_damaged_result_does_not_validate(change):
    damaged = as_json(REPORT)
    damaged["results"][0] |= change
    assert not jsonschema.Draft202012Validator(schema.report_schema()).is_valid(damaged)
