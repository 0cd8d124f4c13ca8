"""What users bring: compiler options, file names, target files, drivers and pipes."""

import os
import subprocess
from importlib.metadata import version

import pytest
from support import ADD, COMMAND, DEVICE, add_with, check, clconform

from clconform.harness.devices import discovery, drivers

FEW = ["--examples", "1"]
LATIN_1 = os.fsdecode(b"caf\xe9")
TARGET = """\
from clconform.harness.api import Binding, Launch, Program, standard_arguments
def launch(case):
    return Launch(standard_arguments(case), (case.dst.cols, case.dst.rows))
def bind(name):
    program = lambda variant: Program.from_file("k.cl", ["-DT1=uchar", "-Dcn=1"])
    return Binding("add", program, launch, types=["8UC1"], name=name)
first = bind("first")
"""


def target(folder, more=""):
    (folder / "k.cl").write_text(ADD)
    (folder / "t.py").write_text(TARGET + more)


def test_a_build_option_may_hold_minus_i_or_a_space(tmp_path):
    kernel = add_with("if (LOW > SUM) out[0] = 0;")
    assert check(kernel, "--build-options=-DLOW=-INFINITY -D 'SUM=1 + 1'", *FEW, cwd=tmp_path).status == 0


def test_a_macro_may_name_another_header_for_each_type(tmp_path):
    (tmp_path / "my lib").mkdir()
    (tmp_path / "my lib/uchar.h").write_text("#define SUM add_sat")
    (tmp_path / "my lib/char.h").write_text("#define SUM sub_sat")
    kernel = "#include HEADER\n" + ADD.replace("add_sat", "SUM")
    options = ["--build-options=-I 'my lib'", '-DHEADER="{T1}.h"', *FEW]
    results = check(kernel, *options, type="8UC1,8SC1", cwd=tmp_path).results()
    assert {name: each["status"] for name, each in results.items()} == {"add-8UC1": "pass", "add-8SC1": "fail"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", f"{LATIN_1}.cl", "--op=add"],
        ["check", "k.cl", "--op=add", "-I", LATIN_1],
        ["run", "--target", f"{LATIN_1}.py"],
        ["run", "--op=add", "--baseline", f"{LATIN_1}.txt"],
        ["run", "--op=add", "--out", LATIN_1],
    ],
    ids=["kernel", "headers", "target", "baseline", "out"],
)
def test_a_name_that_no_report_can_hold_is_refused(tmp_path, arguments):
    target(tmp_path)
    (tmp_path / f"{LATIN_1}.cl").write_text(ADD)
    (tmp_path / f"{LATIN_1}.py").write_text(TARGET)
    done = clconform(*arguments, "--type=8UC1", "--device", DEVICE, "-n2", cwd=tmp_path)
    assert done.status == 2
    assert r"caf\xe9" in done.text
    assert "not valid UTF-8" in done.text


def test_a_header_and_the_working_folder_may_have_latin_1_names(tmp_path):
    folder = tmp_path / LATIN_1
    folder.mkdir()
    target(folder)
    (folder / f"{LATIN_1}.h").write_text(ADD.replace("add_sat", "sub_sat"))
    (folder / "k.cl").write_bytes(b'#include "caf\xe9.h"')
    done = clconform("run", "--target=t.py", "--device", DEVICE, *FEW, cwd=folder)
    assert (done.status, done.results()["add-8UC1-first"]["status"]) == (1, "fail")
    done = clconform("run", "--target=t.py", "--device", DEVICE, "-n2", cwd=folder)
    assert done.status == 2
    assert "not valid UTF-8" in done.text


@pytest.mark.parametrize("ending", ["import sys; sys.exit()", "import pytest; pytest.skip()", "raise GeneratorExit"])
def test_a_target_that_stops_loading_is_an_error(tmp_path, ending):
    target(tmp_path, ending)
    done = clconform("run", "--target=t.py", "--device", DEVICE, cwd=tmp_path)
    assert done.status == 2
    assert "t.py failed to load" in done.text
    assert ending in done.text


def test_bindings_are_found_in_any_container(tmp_path):
    containers = """
by_name = {"x": bind("dict"), "y": [(bind("nested"), first)]}
by_name["cycle"] = by_name
unordered = {bind("set2"), bind("set1")}
lazy = (bind(name) for name in ["generator"]), map(bind, ["map"])
"""
    target(tmp_path, containers)
    names = ["first", "dict", "nested", "set1", "set2", "generator", "map"]
    assert sorted(clconform("list", "--target=t.py", cwd=tmp_path).text.split()) == sorted(
        f"add-8UC1-{name}" for name in names
    )


def test_resume_notices_an_edit_to_any_module_of_the_users(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/early.py").write_text("def later():\n    from . import late")
    (tmp_path / "lib/late.py").write_text("")
    (tmp_path / "lib/named.py").write_text("")
    target(tmp_path, "import lib.early\n__import__('lib.named')")
    command = ["run", "--target=t.py", "--device", DEVICE, *FEW, "--resume"]
    assert [clconform(*command, cwd=tmp_path).status for _ in range(2)] == [0, 0]
    for module in (tmp_path / "lib/late.py", tmp_path / "lib/named.py"):
        module.write_text("edited = True")
        done = clconform(*command, cwd=tmp_path)
        assert done.status == 2
        assert "cannot resume" in done.text
        module.write_text("")


def test_stale_bytecode_is_not_run(tmp_path):
    target(tmp_path, "from names import NAME\nsecond = bind(NAME)")
    for name in ("old", "new"):
        (tmp_path / "names.py").write_text(f"NAME = {name!r}")
        os.utime(tmp_path / "names.py", (0, 0))
        listed = clconform("list", "--target=t.py", cwd=tmp_path, env={"PYTHONDONTWRITEBYTECODE": ""})
        assert f"add-8UC1-{name}" in listed.text


def installed(name):
    found = [driver for driver in (*drivers.registered(), *drivers.optional()) if driver.name == name]
    return found[0].library if found else pytest.skip(f"needs the driver {name}")


def register(folder, *names):
    for name in names:
        (folder / f"{name}.icd").write_text(installed(name))
    return str(folder)


@pytest.mark.parametrize("devices", [[], ["--device=cpu"]])
def test_a_cpu_driver_that_offers_no_device_stops_the_run(tmp_path, devices):
    (tmp_path / "file").touch()
    env = {
        "OCL_ICD_VENDORS": register(tmp_path, "pocl", "rusticl"),
        "RUSTICL_ENABLE": "llvmpipe",
        "POCL_CACHE_DIR": str(tmp_path / "file/cache"),
    }
    done = clconform("run", "--op=add", "--type=8UC1", *devices, cwd=tmp_path, env=env)
    assert done.status == 2
    assert "cache folder" in done.text


def test_a_driver_without_hardware_is_named_and_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", register(tmp_path, "pocl", "rusticl"))
    monkeypatch.delenv("RUSTICL_ENABLE", raising=False)
    devices, [note] = discovery.choose([])
    assert [found.driver.name for found in devices] == ["pocl"]
    assert note.startswith("not tested: driver rusticl")


def status_with_no_reader(*arguments, cwd):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        return subprocess.run([COMMAND, *arguments], cwd=cwd, stdout=pipe, stderr=pipe).returncode


def test_a_closed_pipe_changes_neither_the_reports_nor_the_status(tmp_path):
    for out, kernel, status in (("right", ADD, 0), ("wrong", ADD.replace("add_sat", "sub_sat"), 1)):
        (tmp_path / "k.cl").write_text(kernel)
        command = ["check", "k.cl", "--op=add", "--type=8UC1", "--device", DEVICE, "--out", out, *FEW]
        assert status_with_no_reader(*command, cwd=tmp_path) == status
        assert (tmp_path / out / "index.html").exists()
    commands = {"list --op=add": 0, "diff right right": 0, "diff right wrong": 1, "list --op=nothing": 2, "--help": 0}
    assert {each: status_with_no_reader(*each.split(), cwd=tmp_path) for each in commands} == commands


def test_version(tmp_path):
    done = clconform("--version", cwd=tmp_path)
    assert (done.status, done.text) == (0, f"clconform {version('clconform')}\n")
