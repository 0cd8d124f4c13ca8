"""Lists the packages' two-dimensional kernels, and draws the sample."""

import hashlib
import re
import zlib
from typing import NamedTuple

SEED, SIZE = 0, 60

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_ATTRIBUTES = r"(?:__attribute__\s*\(\(.*?\)\)\s*)*"
_HEAD = re.compile(rf"\b(?:__)?kernel\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}(\w+)\s*\(")
_SECOND_DIMENSION = re.compile(r"get_(global|group)_id\s*\(\s*1\s*\)")
_THIRD_DIMENSION = re.compile(r"get_(global|group)_id\s*\(\s*2\s*\)|image3d_t")


class Kernel(NamedTuple):
    file: str  # from the folder that holds the packages
    entry: str

    @property
    def name(self):
        return f"{self.file}:{self.entry}"

    @property
    def package(self):
        return self.file.partition("/")[0]


def without_comments(source):
    """Comments become spaces, so that all else keeps its place."""
    return _COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), source)


def definitions(source):
    """The name, start and end of each kernel. One ends at its closing brace, or else where the next begins."""
    code = without_comments(source)
    heads = list(_HEAD.finditer(code))
    for head, limit in zip(heads, [*(each.start() for each in heads[1:]), len(code)], strict=False):
        depth, end = 0, limit
        for brace in re.compile(r"[{}]").finditer(code, head.end(), limit):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                end = brace.end()
                break
        yield head[1], head.start(), end


def two_dimensional(folder):
    """Those that ask where they are in the grid's second dimension, and know of no third."""
    kernels = set()
    for path in set(folder.rglob("*.cl")) - set(folder.rglob("*.seeded.cl")):
        code = without_comments(path.read_text(errors="replace"))
        for entry, start, end in definitions(code):
            if _SECOND_DIMENSION.search(code, start, end) and not _THIRD_DIMENSION.search(code, start, end):
                kernels.add(Kernel(path.relative_to(folder).as_posix(), entry))
    return sorted(kernels)


def held_out(kernels):
    """`check` was developed on the kernels whose name has an even checksum, so results come from the others."""
    return [kernel for kernel in kernels if zlib.crc32(kernel.entry.encode()) % 2]


def draw(kernels):
    """In the order drawn. A hash does the shuffling, so that no version of Python changes it."""
    return sorted(held_out(kernels), key=lambda each: hashlib.sha256(f"{SEED}/{each.name}".encode()).digest())[:SIZE]
