"""Where things lie in a user's pytest project, and which parts of it pytest was asked for."""

import glob
import os
import sys
from pathlib import Path

import pytest

from clconform.harness.checking.assignment import Origin


def _from_root(config: pytest.Config, path: str | Path) -> str:
    return os.path.relpath((config.invocation_params.dir / path).resolve(), config.rootpath.resolve())


def collected_paths(config: pytest.Config) -> list[str]:
    """The files and folders in which every test is collected. A test that is gone from one of them is missing."""
    if config.getoption("lf", False):  # pytest then passes over whole files
        return []
    if config.args_source is not pytest.Config.ArgsSource.ARGS and config.invocation_params.dir == config.rootpath:
        return ["./"]
    paths = [config.invocation_params.dir / each for each in config.args if "::" not in each]
    found = [_from_root(config, path) + ("/" if path.is_dir() else "") for path in paths]
    return ["./" if not each.strip("./") else each for each in found]  # a folder above the root holds all of it


def ignored_patterns(config: pytest.Config) -> list[str]:
    patterns = [glob.escape(_from_root(config, each)) for each in config.getoption("ignore") or ()]
    patterns += [_from_root(config, each) for each in config.getoption("ignore_glob") or ()]
    return [each + ending for each in patterns for ending in ("", "/*")]


def origin_of(config: pytest.Config, module: Path) -> Origin:
    """pytest puts the project's own folders on the import path, and `replay` has to be told of them."""
    root, folders = config.rootpath.resolve(), dict.fromkeys(Path(each).resolve() for each in sys.path)
    own = [
        each for each in folders if each.is_relative_to(root) and not each.is_relative_to(Path(sys.prefix).resolve())
    ]
    needed = tuple(str(each) for each in own if each != module.parent.resolve() and each.is_dir())
    return Origin(str(module), needed, _from_root(config, module))
