"""`run` and `check`: pytest, with pytest-xdist if there is work for several workers."""

import os
import pkgutil
import signal
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

from clconform.harness.cli.planning import has_kernel_files, map_kernels, planned_tests, settings_from
from clconform.harness.devices import discovery
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import AnyTest
from clconform.harness.plugin.suite import PLUGIN
from clconform.harness.run.worker import Worker
from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.storage import require_utf8
from clconform.reports.writers.progress import Progress
from clconform.reports.writers.terminal import summary
from clconform.reports.writers.text import some_of

_MOST_WORKERS = 16
_SUITES = "clconform.suites"
_UNUSED_PLUGINS = (
    "cacheprovider capture debugging doctest faulthandler junitxml legacypath logging pastebin setuponly setupplan "
    "stepwise subtests terminal terminalprogress threadexception unittest unraisableexception warnings"
)


def _default_workers(tests: Sequence[AnyTest], settings: Settings) -> int:
    """Workers take a second to start, which a small run would not win back."""
    cores = min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    if settings.fuzz:
        return cores
    if len(tests) <= 4 or (len(tests) <= 100 and all(test.batch for test in tests)):
        return 1
    return min(cores, len({test.unit for test in tests}))


def _pytest_arguments(workers: int, remotes: Sequence[str]) -> list[str]:
    # Nothing of the user's own pytest set-up applies: no configuration, conftest.py or installed plugin.
    arguments = [f"--config-file={os.devnull}", "--noconftest", "--disable-plugin-autoload", "--assert=plain"]
    arguments += [
        "--import-mode=importlib",
        f"-p{PLUGIN}",
        *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split()),
    ]
    specs = [*(["popen"] * workers if workers > 1 or remotes else []), *remotes]
    if specs:
        arguments += ["-pxdist.plugin", "--dist=loadgroup", "--no-loadscope-reorder"]
        arguments += [f"--tx={spec}" for spec in specs]
    suites = pkgutil.iter_modules(import_module(_SUITES).__path__, f"{_SUITES}.")
    return [*arguments, "--pyargs", *(module.name for module in suites)]


def _import_what_runs_tests() -> None:
    for name in ("pytest", "hypothesis.strategies", "jinja2"):
        import_module(name)


def run(settings: Settings, folder: OutFolder, workers: int | None = None, remotes: Sequence[str] = ()) -> int:
    with closing(Worker(settings)) as worker:
        return _run(worker, folder, workers, remotes)


def _run(worker: Worker, folder: OutFolder, workers: int | None, remotes: Sequence[str]) -> int:
    settings, devices, unchecked = worker.settings, None, []
    if has_kernel_files(settings):
        if workers or not remotes:
            worker.opencv.start()  # it loads meanwhile
            devices = discovery.choose(settings.devices, settings.drivers, with_simulator=True, adopt=worker.adopt)
        with ThreadPoolExecutor(1) as thread:  # reading a kernel is mostly waiting for its compiler
            thread.submit(_import_what_runs_tests)
            unchecked = map_kernels(worker, devices.devices if devices else [])
    tests = planned_tests(worker)
    if workers is None:
        workers = 0 if remotes else _default_workers(tests, settings)
    if workers > 1 or remotes:
        require_utf8(str(Path.cwd()))  # pytest-xdist sends it to the workers
    import pytest

    from clconform.harness.plugin.controller import Controller

    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    controller = Controller(settings, folder, Progress(), worker, devices)
    if unchecked:
        controller.errors[f"not checked, for the reasons above: {some_of(unchecked, 8)}"] = None
    status = pytest.main(_pytest_arguments(workers, remotes), [controller])
    if reports := controller.reports:
        print(summary(reports, settings.out, settings.baseline), flush=True)
        if not load_target(settings).library and all(report.device.kind != "simulator" for report in reports):
            print("Races and unset memory were not checked: that takes Oclgrind, installed and among the devices.")
        if not all(report.complete for report in reports) and not controller.errors:
            print("To run the rest, give the same command with --resume.")
    elif not controller.errors:
        controller.errors[f"the run ended before any test (pytest's status is {int(status)})"] = None
    for error in list(controller.errors)[:3]:
        print(f"clconform: {error}", file=sys.stderr)
    return controller.exit_status


def run_command(given: Mapping[str, Any]) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # First of all, so that no failure to start can leave the last run's report looking like this one's.
    folder = OutFolder(Path(given["out"]))
    if given["resume"]:
        folder.bring_back()
    else:
        folder.set_aside()
    return run(settings_from(given), folder, given["workers"], given["tx"] or ())
