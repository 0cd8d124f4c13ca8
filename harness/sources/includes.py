"""Pastes headers into a source, so that it compiles to the same program with no files at hand.

Conditions can depend on the device, so they stay in the text for the compiler to decide. Text is left out only
where the compiler would certainly skip it. That is what keeps guarded headers from being pasted over and over.
"""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clconform.harness.sources.directives import Branch, Conditional, Piece, definedness_test, nest, split
from clconform.harness.sources.macros import Macro, expand, parse_macro
from clconform.reports.errors import CannotRun

MAX_SOURCE_BYTES = 2**24
_MAX_STEPS = 300_000  # a tangle of short headers is refused long before it has filled the size limit
_MAX_NESTED_COPIES = 8  # of a header that includes itself under a condition that only the compiler can decide
_HEADER_NAME = re.compile(r'"[^"]+"|<[^>]+>')
# Web pages leave these behind, and some compilers refuse them without saying why. \udca0 is Latin-1's.
_ODD_SPACES = re.compile("[\u00a0\u2007\u202f\udca0\u200b\ufeff]")


def with_headers(path: Path, folders: Sequence[Path], defines: Mapping[str, str]) -> str:
    """`defines` has the macros from the command line: by name, what would follow `#define`."""
    text = _read(path)
    if not re.search(r"include|pragma\s+once", text):
        return _line_mark(1, path) + text
    paster = _Paster(path, folders, defines)
    try:
        paster.paste(path)
    except RecursionError:
        raise CannotRun(f"{path}: its headers, conditions or macros are nested too deeply") from None
    return "".join(paster.output)


def names_header_by_macro(source: str) -> bool:
    return any(piece.keyword == "include" and not _HEADER_NAME.match(piece.argument) for piece in split(source + "\n"))


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise CannotRun(f"{path} is larger than the {MAX_SOURCE_BYTES >> 20} MiB limit for kernel source")
        text = path.read_text("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from error
    if "\0" in text:
        raise CannotRun(f"{path} is not UTF-8 text (is it UTF-16?): save it as UTF-8")
    # The blank line ends a last line that has no newline, or that is continued with a backslash.
    return _ODD_SPACES.sub(" ", text) + "\n\n"


def _parse(path: Path) -> list[Piece | Conditional]:
    """`#pragma once` means nothing in pasted text, so it becomes an ordinary guard."""
    pieces = split(_read(path))
    guard = "CLCONFORM_ONCE_" + hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    guarded = [
        Piece(f"#define {guard}\n", each.line, "define", guard)
        if (each.keyword, each.argument) == ("pragma", "once")
        else each
        for each in pieces
    ]
    if guarded == pieces:
        return nest(pieces)
    condition = Piece(f"#ifndef {guard}\n", 1, "ifndef", guard)
    return [Conditional([Branch(condition, nest(guarded))], Piece("#endif\n", 1, "endif"))]


def _without_blanks(nodes: list[Piece | Conditional]) -> list[Piece | Conditional]:
    return [node for node in nodes if not (isinstance(node, Piece) and node.blank)]


def _line_mark(number: int, path: Path) -> str:
    name = re.sub(r'["\\\n\r?\udc80-\udcff]', "_", str(path))
    return f'#line {number} "{name}"\n'


class _Change(NamedTuple):
    """A #define or #undef that the compiler may have met."""

    piece: Piece
    path: Path
    position: int  # in the output


class _Undecided(Exception):
    """A header's name depends on this macro, which may have one of several definitions."""


class _Paster:
    def __init__(self, path: Path, folders: Sequence[Path], defines: Mapping[str, str]) -> None:
        self.output: list[str] = []
        self._main, self._folders, self._given = path, folders, defines
        self._parse, self._resolve = cache(_parse), cache(Path.resolve)
        self._pasted: set[Path] = set()
        self._found: dict[tuple[Path, str], Path | None] = {}
        self._open_files: list[Path] = []
        self._size = self._steps = self._marks = 0
        self._next_line: tuple[Path, int] | None = None  # where the compiler believes that it is
        self._doubts = 0  # how many of the enclosing branches the compiler may skip
        self._defined = set(defines)  # the macros that are certainly defined here
        self._defined_in_branch: list[str] = []
        self._ever_undefined: set[str] = set()
        self._changes: dict[str, list[_Change]] = defaultdict(list)
        self._numbered: set[int] = set()

    def paste(self, path: Path) -> None:
        real = self._resolve(path)
        if self._open_files.count(real) >= _MAX_NESTED_COPIES:
            if not self._doubts:
                raise CannotRun(f"{path} includes itself without end: give it an include guard")
            self._insert(f"#error this header includes itself more than {_MAX_NESTED_COPIES} levels deep\n")
            return
        first_time = real not in self._pasted
        self._pasted.add(real)
        self._open_files.append(real)
        # A licence above a guard is worth one copy.
        self._walk(self._parse(real) if first_time else _without_blanks(self._parse(real)), path)
        self._open_files.pop()

    def _walk(self, nodes: list[Piece | Conditional], path: Path) -> None:
        for node in nodes:
            self._spend(0)
            if isinstance(node, Conditional):
                self._conditional(node, path)
            elif node.keyword == "include":
                self._include(node, path)
            else:
                self._copy(node, path)
                self._note_macro(node, path)

    def _spend(self, size: int) -> None:
        self._size, self._steps = self._size + size, self._steps + 1
        if self._size > MAX_SOURCE_BYTES or self._steps > _MAX_STEPS:
            raise CannotRun(
                f"{self._main} with its headers is past the limit for kernel source "
                f"({MAX_SOURCE_BYTES >> 20} MiB, or {_MAX_STEPS // 2:,} directives). "
                "A header counts each time that it may be included."
            )

    def _insert(self, text: str) -> None:
        """Write lines that are in no file."""
        self._spend(len(text))
        self.output.append(text)
        self._next_line = None

    def _copy(self, piece: Piece, path: Path) -> None:
        mark = "" if self._next_line == (path, piece.line) else _line_mark(piece.line, path)
        self._marks += bool(mark)
        self._insert(mark + piece.text)
        self._next_line = path, piece.line + piece.text.count("\n")

    def _note_macro(self, piece: Piece, path: Path) -> None:
        if piece.keyword in ("define", "undef"):
            self._changes[piece.macro].append(_Change(piece, path, len(self.output) - 1))
            self._marks += 1  # `_number_changes` may yet add lines here
        if piece.keyword == "define":
            self._now_defined(piece.macro)
        elif piece.keyword == "undef" or piece.argument.startswith("pop_macro"):
            name = piece.macro if piece.keyword == "undef" else piece.argument.partition('"')[2].partition('"')[0]
            self._defined.discard(name)
            self._ever_undefined.add(name)

    def _now_defined(self, name: str) -> None:
        if name not in self._defined:
            self._defined.add(name)
            self._defined_in_branch.append(name)

    def _holds(self, condition: Piece) -> bool | None:
        """None if only the compiler can tell."""
        if test := definedness_test(condition):
            return test[1] if test[0] in self._defined else None
        return {"0": False, "1": True}.get(condition.argument)

    def _conditional(self, block: Conditional, path: Path) -> None:
        answers = [self._holds(branch.condition) for branch in block.branches]
        if answers == [False] and block.end:
            return
        guarded, marks = self._is_guarded(block) or self._repeats_guard(block, path), self._marks
        for index, branch in enumerate(block.branches):
            self._copy(self._with_has_include_answered(branch.condition, path), path)
            if self._marks != marks:
                self._next_line = None  # the compiler does not see a mark in a branch that it skips
            if answers[index] is not False and True not in answers[:index]:
                with self._branch(certain=guarded):
                    self._walk(branch.body, path)
        if block.end:
            self._copy(block.end, path)
        if self._marks != marks:
            self._next_line = None

    @contextmanager
    def _branch(self, certain: bool) -> Iterator[None]:
        """A guarded block is certain: if the compiler skips it, it has been through it before."""
        outer, self._defined_in_branch = self._defined_in_branch, []
        self._doubts += not certain
        yield
        self._doubts -= not certain
        learned, self._defined_in_branch = self._defined_in_branch, outer
        self._defined.difference_update(learned)
        for name in learned:
            if certain and name not in self._ever_undefined:
                self._now_defined(name)

    def _is_guarded(self, block: Conditional) -> bool:
        """Whether it is `#ifndef G`, `#define G`, `#endif`, and nothing else has touched G."""
        test = definedness_test(block.branches[0].condition)
        if len(block.branches) > 1 or not test or test[1] or test[0] in self._given:
            return False
        defines = (n for n in block.branches[0].body if isinstance(n, Piece) and n.keyword == "define")
        own = next((piece for piece in defines if piece.macro == test[0]), None)
        return own is not None and all(change.piece is own for change in self._changes[test[0]])

    def _repeats_guard(self, block: Conditional, path: Path) -> bool:
        """Whether it is `#ifndef G`, `#include`, `#endif`, round a header whose own guard is G."""
        test = definedness_test(block.branches[0].condition)
        match block.branches, _without_blanks(block.branches[0].body):
            case [_], [Piece(keyword="include", argument=name)] if test and (header := self._find(name, path)):
                match _without_blanks(self._parse(self._resolve(header))):
                    case [Conditional([inner]) as guard] if self._is_guarded(guard):
                        return test == definedness_test(inner.condition)
        return False

    def _with_has_include_answered(self, condition: Piece, path: Path) -> Piece:
        """The compiler will not be told the folders, so it could not answer for itself."""

        def answer(match: re.Match[str]) -> str:
            return "1" if self._find(match[1], path) else match[0]

        if "__has_include" not in condition.text:
            return condition
        text = re.sub(rf"__has_include\s*\(\s*({_HEADER_NAME.pattern})\s*\)", answer, condition.text)
        return replace(condition, text=text)

    def _find(self, name: str, includer: Path) -> Path | None:
        """`name` has its quotes or angle brackets. Some drivers also look in the working folder."""
        if (includer, name) not in self._found:
            beside = includer.parent
            folders = [*self._folders, beside] if name.startswith("<") else [beside, *self._folders]
            places = (folder / name.strip('"<>') for folder in (*folders, Path()))
            # Path.is_file raises for a name that is too long, or a folder that may not be read.
            self._found[includer, name] = next(filter(os.path.isfile, places), None)
        return self._found[includer, name]

    def _include(self, piece: Piece, path: Path) -> None:
        name = _HEADER_NAME.match(piece.argument)
        if name is None:
            self._include_by_macro(piece, path)
        elif header := self._find(name[0], path):
            self.paste(header)
        elif name[0].startswith('"') and not self._doubts:
            raise CannotRun(f"{path}:{piece.line}: cannot find the header {name[0]}. Give its folder with -I.")
        else:
            self._copy(piece, path)  # the compiler may skip it, or have a header of that name

    def _include_by_macro(self, piece: Piece, path: Path) -> None:
        """Paste each header that the macro may name, under the condition that it does."""
        self._insert("#if 0\n")
        for choices, name in list(self._header_names(piece.argument, {})):
            if header := self._find(name, path):
                tests = [f"{self._number_changes(macro)} == {number}" for macro, number in choices.items()]
                self._insert(f"#elif {' && '.join(tests) or 1}\n")
                with self._branch(certain=False):
                    self.paste(header)
        self._insert("#else\n")
        self._copy(piece, path)
        self._insert("#endif\n")

    def _header_names(self, text: str, choices: dict[str, int]) -> Iterator[tuple[dict[str, int], str]]:
        """A choice says which of a macro's changes came last, counting from 1. Before them all it is 0."""

        def find(name: str) -> Macro | None:
            self._spend(0)
            if self._changes[name] and name not in choices:
                raise _Undecided(name)
            if choices.get(name, 0) == 0:
                return parse_macro(self._given[name]) if name in self._given else None
            piece = self._changes[name][choices[name] - 1].piece
            return parse_macro(piece.argument) if piece.keyword == "define" else None

        try:
            yield choices, expand(text, find).strip()
        except _Undecided as undecided:
            [name] = undecided.args
            for number in range(len(self._changes[name]) + 1):
                yield from self._header_names(text, choices | {name: number})

    def _number_changes(self, macro: str) -> str:
        """Returns a macro that tells the compiler which change to `macro` came last, as #if cannot compare text."""
        counter = f"CLCONFORM_LAST_CHANGE_{macro}"
        for number, (piece, path, position) in enumerate(self._changes[macro], 1):
            if position not in self._numbered:
                self._numbered.add(position)
                mark = _line_mark(piece.line + piece.text.count("\n"), path)
                self.output[position] += f"#undef {counter}\n#define {counter} {number}\n{mark}"
        return counter
