"""Loads the user's own Python modules and keeps track of them, so that an edit to any of them is noticed."""

import ast
import hashlib
import importlib.util
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from itertools import product, takewhile
from pathlib import Path
from types import CodeType, ModuleType

from clconform.reports.errors import CannotRun, unknown

_LIBRARY_FOLDERS = [
    Path(folder).resolve()
    for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
]
_imported: set[Path] = set()


class FreshLoader(SourceFileLoader):
    """Never uses cached bytecode, which misses an edit that keeps a file's size and time."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _Watcher:
    """Lets Python's other finders do the finding, and notes what they find."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.has_location and spec.origin and _is_users(name, Path(spec.origin)):
            _imported.add(Path(spec.origin))
            if type(spec.loader) is SourceFileLoader:
                spec.loader = FreshLoader(name, spec.origin)
        return spec


_WATCHER = _Watcher()


def _is_users(name: str, file: Path) -> bool:
    if name.partition(".")[0] == "clconform" or not file.is_file():
        return False
    return not any(file.resolve().is_relative_to(folder) for folder in _LIBRARY_FOLDERS)


def watch_imports() -> None:
    """It stays on, because a binding's functions may import modules when they are called."""
    if _WATCHER not in sys.meta_path:
        sys.meta_path.insert(0, _WATCHER)


@contextmanager
def loading(path: Path) -> Iterator[None]:
    """Shows what goes wrong as the user's, with none of our own frames."""
    try:
        yield
    except (CannotRun, KeyboardInterrupt):
        raise
    except BaseException as error:  # sys.exit() and pytest.skip() too, which would end the run as if all were well
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if not each.filename.startswith(("<frozen", str(Path(__file__).parent)))]
        details = "".join([*traceback.format_list(own), *traceback.format_exception_only(error)])
        raise CannotRun(f"{path} failed to load:\n{details}") from None


@cache
def load_module(path: Path) -> ModuleType:
    """`path` must be absolute."""
    # A module inside a package keeps its place there, so that its relative imports work.
    package = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    name = "clconform_target_" + hashlib.sha256(bytes(path)).hexdigest()[:8]
    name = ".".join([*(folder.name for folder in reversed(package)), name])
    loader = FreshLoader(name, str(path))
    # The annotation asks for `load_module`, which loaders no longer have.
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)  # type: ignore[arg-type]
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # These come last, so that the user's neighbouring files shadow no library.
    sys.path += [str(path.parent), *(str(outermost.parent) for outermost in package[-1:])]
    watch_imports()
    with loading(path):
        loader.exec_module(module)
    return module


def function_file(text: str) -> Path | None:
    """The file in `FILE.py:FUNCTION`, or None if the text names no Python file."""
    file = next((each for each in (text, text.rpartition(":")[0]) if each.lower().endswith(".py")), None)
    return Path(file).absolute() if file else None


def load_function(text: str) -> Callable[..., object]:
    """The function that `FILE.py:FUNCTION` names."""
    path, name = function_file(text), text.rpartition(":")[2]
    if path is None or not name.isidentifier():
        raise CannotRun(f"name a function as FILE.py:FUNCTION, not {text!r}")
    if not path.is_file():
        raise CannotRun(f"no such file: {path}")
    functions = {key: value for key, value in vars(load_module(path)).items() if callable(value)}
    if name not in functions:
        raise (
            unknown(f"function in {path.name}", name, functions) if functions else CannotRun(f"{path} has no function")
        )
    function: Callable[..., object] = functions[name]
    return function


def files_used_by(file: Path) -> list[Path]:
    """The file, and the user's modules that have been imported or that a function will import when it is called."""
    found: set[Path] = set()
    waiting = [file, *_imported]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _named_in_imports(path)
    return sorted(found)


def _named_in_imports(file: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # a compiled module, or a mistake that importing it will report
        return
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
        folders = file.parents[level - 1 : level] if level else [Path(each).absolute() for each in sys.path]
        for folder, alias in product(folders, node.names):
            name = f"{package}.{alias.name}".strip(".")
            for part in name.split("."):
                folder = folder / part
                places = (folder.with_name(f"{part}.py"), folder / "__init__.py")
                yield from (place for place in places if _is_users(name, place))
