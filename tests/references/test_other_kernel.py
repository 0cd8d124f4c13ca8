"""Another kernel as the reference."""

import shutil

import pytest
from sample_kernels import family

from clconform.harness.api import CannotRun

bind = family(
    "16UC1",
    plain="*q = *p / 2;",
    shifted="*q = *p >> 1;",
    even="*q = cols % 2 || rows < 3 ? 0 : *p / 2;",
    offset="*q = *(p - a_offset / 2 % 2) / 2;",
    skips="if (x != 2) *q = *p / 2;",
    adds="*q += *p / 2 + 1;",
    changes="*q = *p / 2; *(global T *)p = 7;",
    crashes="*q = *p / 2; if (cols == 37) *(global volatile uchar *)(size_t)rows = 0;",
)


def test_cases_fit_both_kernels(result_of):
    result = result_of(bind("shifted", against=bind("even", size_multiple=(1, 2), least_size=(3, 1))))
    assert (result.status, result.cases_not_run) == ("pass", 0)
    assert result.comparison.startswith("compared with the kernel even, exactly")


def test_an_addressing_fault_that_both_kernels_have_is_found(result_of):
    failure = result_of(bind("offset", against=bind("offset"))).failure
    assert (failure.kinds, failure.case.sources[0].cols, failure.case.sources[0].offset % 4) == (["wrong value"], 1, 2)


@pytest.mark.parametrize(
    ("name", "words"),
    [("skips", "keeps the value"), ("adds", "in one run and"), ("changes", "changed a source"), ("crashes", "crash")],
)
def test_a_fault_in_the_reference_is_no_finding(result_of, name, words):
    with pytest.raises(CannotRun, match=f"the reference kernel {name}, on .* has a fault of its own") as error:
        result_of(bind("plain", against=bind(name)))
    assert words in str(error.value)


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_the_reference_can_run_on_another_device(result_of):
    result = result_of(bind("shifted", against=bind("plain"), against_device="oclgrind"), examples=0)
    assert result.status == "pass"
    assert "the kernel plain on Oclgrind" in result.comparison
