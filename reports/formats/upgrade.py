"""The one step from format 1 to format 2. It works on plain JSON, which is then checked like any other."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from clconform.reports.formats.records import Report, Result
from clconform.reports.formats.saved_case import SavedCase

_WHOLE_QUALIFY_RUN = 22_384  # tests, in the release that wrote format 1
_SIDES = ("margin_top", "margin_bottom", "margin_left", "margin_right")


def from_version_1(stored: Any, kind: type) -> Any:
    upgrades: dict[type, Callable[[Any], None]] = {Report: _report, Result: _result, SavedCase: _case}
    try:
        upgrades[kind](stored)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        problem = f"missing required field `{error.args[0]}`" if isinstance(error, KeyError) else str(error)
        raise msgspec.ValidationError(problem) from None
    return stored


def _report(report: dict[str, Any]) -> None:
    report["version"], run = 2, report["run"]
    planned = sum(len(report.get(name, ())) for name in ("results", "not_run", "elsewhere"))
    if run["examples"] >= 50 and run.get("memory_limit", 0) >= 1024 and planned == _WHOLE_QUALIFY_RUN:
        run["full_strength"] = True
    for result in report["results"]:
        _result(result)


def _result(result: dict[str, Any]) -> None:
    """Format 1 had one group of cases, which changed with the seed, and one mask for all kinds of fault."""
    failure = result.get("failure")
    group = {"digest": result.get("digest", ""), "cases": result["cases"]}
    if failure:
        mask = failure.pop("failed_mask", "") or "0"
        group |= {"wrong": failure.get("wrong_elements", 0), "error": result["worst_error"]}
        if group["digest"]:
            result["fixed"] = group | {"failing": dict.fromkeys(failure["kinds"], mask)}
        if failure.get("case"):
            _case(failure["case"])
    elif result["status"] == "pass" and any("did not run" in gap for gap in result.get("untested", ())):
        result["fixed"] = group | {"declined": 1}  # it did not record how many


def _case(case: dict[str, Any]) -> None:
    """Where an operation read a ROI's parent, format 1 stored the parent as the source, and margins as parameters."""
    case["version"] = 2
    if not (case["op"].endswith("_parent") and all(side in case["params"] for side in _SIDES)):
        return
    top, bottom, left, right = border = [int(case["params"].pop(side)[0]) for side in _SIDES]
    view = case["sources"][0]
    bits, channels = map(int, re.findall(r"\d+", view["type"]))
    view["offset"] += top * view["step"] + left * channels * bits // 8
    view |= {"rows": view["rows"] - top - bottom, "cols": view["cols"] - left - right, "border": border}
    if case.get("opencv_call"):
        case["opencv_call"] = re.sub(r"cv2\.UMat\(own\(a\).*margin_right\)\)", "a", case["opencv_call"])
