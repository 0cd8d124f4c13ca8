"""Keeps track of the user's own Python modules, so that an edit to any of them is noticed."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from itertools import product
from pathlib import Path
from types import CodeType, ModuleType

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
