"""The pytest plugin's entry: its options, and which parts run in which process."""

import os
from pathlib import Path
from typing import get_args

import pytest

from clconform.harness.plan import settings as defaults
from clconform.harness.plan.settings import Settings, parse_seed
from clconform.harness.plugin.collection import Collection
from clconform.harness.plugin.controller import Controller
from clconform.harness.plugin.fixture import DeviceFixture
from clconform.harness.plugin.project import collected_paths, ignored_patterns
from clconform.harness.plugin.searching import Searching
from clconform.harness.plugin.workers import briefing_of, news_channel
from clconform.harness.run.worker import Worker
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Profile
from clconform.reports.formats.storage import read_text
from clconform.reports.gate.baseline import MAX_BASELINE_BYTES


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("clconform", "clconform (as the options of `clconform run`)").addoption
    for name, metavar in (
        ("device", "TEXT"),
        ("driver", "LIBRARY"),
        ("op", "NAME"),
        ("type", "TYPE"),
        ("allow", "NAME"),
    ):
        add(f"--cl-{name}", action="append", default=[], metavar=metavar, help="repeatable")
    add(
        "--cl-target",
        default="builtin",
        metavar="builtin|opencv|FILE.py",
        help="what the built-in suites test",
    )
    add("--cl-profile", default="quick", type=str.lower, choices=get_args(Profile))
    add("--cl-seed", default=str(defaults.DEFAULT_SEED), metavar="N|random")
    add("--cl-examples", type=int, metavar="N", help="drawn cases for each test")
    add("--cl-fuzz", type=float, default=0, metavar="SECONDS", help="search for this long after the usual cases")
    add("--cl-timeout", type=float, default=defaults.DEFAULT_TIMEOUT, metavar="SECONDS")
    add("--cl-memory-limit", type=int, default=defaults.DEFAULT_MEMORY_LIMIT, metavar="MIB")
    add("--cl-baseline", metavar="FILE")
    add("--cl-out", default=defaults.DEFAULT_OUT, metavar="DIR")


def _settings(config: pytest.Config) -> Settings:
    option = config.option
    return Settings(
        devices=option.cl_device,
        drivers=option.cl_driver,
        target=option.cl_target,
        profile=option.cl_profile,
        ops=option.cl_op,
        types=option.cl_type,
        seed=parse_seed(option.cl_seed),
        examples=option.cl_examples,
        fuzz=option.cl_fuzz,
        timeout=option.cl_timeout,
        memory_limit=option.cl_memory_limit,
        allow=option.cl_allow,
        baseline=option.cl_baseline,
        baseline_text=read_text(Path(option.cl_baseline), MAX_BASELINE_BYTES) if option.cl_baseline else "",
        out=str(Path(option.cl_out).absolute()),
        paths=collected_paths(config),
        ignored=ignored_patterns(config),
    )


def pytest_configure(config: pytest.Config) -> None:
    plugins = config.pluginmanager
    if hasattr(config, "workerinput"):
        briefing = briefing_of(config)
        collection = Collection(Worker(briefing.settings), briefing.require_environment, lambda: briefing.done)
        plugins.register(collection)
        plugins.register(DeviceFixture(collection.worker, briefing.require_environment))
        if briefing.settings.fuzz:
            plugins.register(Searching(collection, lambda: briefing.fuzz_failures, news_channel(config).send))
        return
    # The command line brings a controller of its own.
    controller = next((each for each in plugins.get_plugins() if isinstance(each, Controller)), None)
    if controller is None:
        try:
            controller = Controller(_settings(config))
        except CannotRun as error:
            pytest.exit(f"clconform: {error}", returncode=2)
        plugins.register(controller)
    spare_core = len(os.sched_getaffinity(0)) > 1
    collection = Collection(controller.worker, controller.environment, controller.done, spare_core)
    plugins.register(collection)
    plugins.register(DeviceFixture(collection.worker, controller.environment))
    if controller.settings.fuzz:
        plugins.register(Searching(collection, lambda: controller.fuzz_failures, controller.take_news))
