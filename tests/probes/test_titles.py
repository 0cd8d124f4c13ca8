"""One cause is one finding, and two causes are two."""

from clconform.reports.formats.records import Culprit, Failure, Result
from clconform.reports.gate.causes import DENORMALS, name_causes


def failing(name, type, way="value", symptom="wrong", op=None, **more):
    culprit = Culprit(op=f"cl_{name}", name=name, type=type, way=way, symptom=symptom, **more)
    failure = Failure(kinds=["wrong value"], cause="", message="", culprit=culprit)
    op = op or culprit.op
    return Result(
        id=f"{op}-{type}", status="fail", cases=1, op=op, family="", type=type, worst_error=0, failure=failure
    )


def titles(*results):
    name_causes(results)
    return sorted({each.failure.cause for each in results})


def test_widths_in_a_row_are_given_by_their_ends_with_the_worst_error():
    results = [failing("cos", f"float{n}", symptom=f"{100 * n} ULP", error=100 * n) for n in (16, 2, 3, 4, 8)]
    results += [failing("cos", "double"), failing("cos", "float4", op="polar_to_cart")]
    assert titles(*results) == ["cos on float2 to float16 and double: 1600 ULP"]


def test_other_built_ins_and_other_ways_to_fail_are_other_findings():
    results = failing("abs", "int"), failing("sub_sat", "int"), failing("abs", "long", "death", "it crashes")
    assert titles(*results) == ["abs on int: wrong", "abs on long: it crashes", "sub_sat on int: wrong"]


def test_related_built_ins_with_the_same_wrong_result_are_one_finding():
    same = [failing(f"convert_{each}_rtn", "float", marks=["-1.5 -1"]) for each in ("int", "short")]
    other = failing("convert_char_rtn", "float", marks=["0.5 1"])
    assert titles(*same, other) == [
        "convert_char_rtn on float: wrong",
        "convert_int_rtn and convert_short_rtn on float: wrong",
    ]


def test_flushing_is_laid_on_the_device_only_if_it_is_widespread():
    assert titles(failing("fmin", "float", "denormals")) == [f"fmin on float: {DENORMALS}"]
    assert titles(*(failing(name, "float", "denormals") for name in ("fmin", "exp", "log", "sin"))) == [DENORMALS]
