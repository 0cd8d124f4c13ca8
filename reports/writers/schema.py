"""JSON Schemas of the stored formats. `python -m clconform.reports.writers.schema docs` rewrites them."""

import argparse
import json
from pathlib import Path
from typing import Any

import msgspec

from clconform.reports.formats.records import REPORT_VERSION, Report
from clconform.reports.formats.saved_case import CASE_VERSION, SavedCase


def report_schema() -> dict[str, Any]:
    return _schema(Report, "clconform report", REPORT_VERSION)


def case_schema() -> dict[str, Any]:
    return _schema(SavedCase, "clconform saved case", CASE_VERSION)


def _schema(record: type, title: str, version: int) -> dict[str, Any]:
    schema = msgspec.json.schema(record)
    schema["$defs"][record.__name__]["properties"]["version"]["const"] = version
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"{title}, version {version}",
        **schema,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Write report.schema.json and case.schema.json.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, schema in (("report", report_schema()), ("case", case_schema())):
        (folder / f"{name}.schema.json").write_text(json.dumps(schema, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
