"""Reads a user's kernel file into one self-contained text."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from clconform.harness.sources.includes import MAX_SOURCE_BYTES, with_headers
from clconform.reports.errors import CannotRun

__all__ = ["MAX_SOURCE_BYTES", "read_program", "read_source", "with_true_lines"]

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")


def read_program(path: Path, options: Sequence[str] = ()) -> tuple[str, list[str]]:
    """The file's text, and the compiler options that it still needs: all but -I.

    Headers are pasted in, with #line marks, so that logs, caches and reproducers all see the real text.
    """
    folders, defines, remaining = [], {}, []
    for word in _words(options):
        if word.startswith("-I"):
            folders.append(Path(word[2:].strip().strip("\"'")))
            continue
        remaining.append(word)
        if word.startswith("-D"):
            name, equals, value = word[2:].partition("=")
            defines[name.partition("(")[0]] = f"{name} {value if equals else 1}".replace('\\"', '"')
        elif word.startswith("-U"):
            defines.pop(word[2:], None)
    return with_headers(path, folders, defines).encode(errors="replace").decode(), remaining


def read_source(path: Path, include_dirs: Sequence[Path] = ()) -> str:
    """The text alone, for a file that is built with no options."""
    return read_program(path, [f"-I{folder}" for folder in include_dirs])[0]


def _words(options: Sequence[str]) -> list[str]:
    """One option to a word. Drivers are given one string, so an item may hold several options or half of one."""
    words: list[str] = []
    for option in options:
        folder = option.removeprefix("-I").strip()
        is_folder = (option.startswith("-I") or words[-1:] == ["-I"]) and os.path.isdir(folder)  # noqa: PTH112
        # The name of a folder may have spaces in it, and no quotes.
        for part in [option] if is_folder else _WORD.findall(option):
            if words and words[-1] in ("-I", "-D", "-U"):
                words[-1] += part
            else:
                words.append(part)
    if words and words[-1] in ("-I", "-D", "-U"):
        raise CannotRun(f"the compiler option {words[-1]} needs a value")
    return words


@lru_cache(1)
def _lines_by_place(source: str) -> dict[tuple[str, int], str]:
    places, name, number = {}, "", 1
    for line in source.split("\n"):
        if mark := re.fullmatch(r'#line (\d+) "(.*)"', line):
            name, number = Path(mark[2]).name, int(mark[1])
        else:
            places[name, number], number = line.strip(), number + 1
    return places


def with_true_lines(diagnostics: str, source: str) -> str:
    """Oclgrind follows #line marks for the number of a line, but not for the text that it quotes."""

    def mended(match: re.Match[str]) -> str:
        line = _lines_by_place(source).get((Path(match["file"]).name, int(match["line"])))
        return match[0] if line is None else f"{match['place']}\t  {line}"

    return re.sub(r"(?P<place>\tAt line (?P<line>\d+) .*?of (?P<file>.*):\n)\t.*", mended, diagnostics)
