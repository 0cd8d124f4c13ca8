"""What a kernel's text mentions, with the functions and macros that it uses. It parses no C, and so can be misled."""

import re
from collections import defaultdict
from functools import lru_cache

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:define[ \t]+(\w+)(.*)|.*)$", re.MULTILINE)
_WORD = re.compile(r"[A-Za-z_]\w*")
_KERNEL = re.compile(r"\b(?:__)?kernel\s+(?:\w+\s*\(\(.*?\)\)\s*)?void\b")


@lru_cache(4)
def _definitions(source: str) -> dict[str, str]:
    """The text of each function and macro. Both sides of an #if count."""
    text = _COMMENT.sub(" ", source.replace("\\\n", ""))
    found: defaultdict[str, str] = defaultdict(str)
    for name, body in _DIRECTIVE.findall(text):
        found[name] += body + "\n"
    # Each side of an #if may open a brace of its own, so counting starts again at each kernel.
    for part in _KERNEL.split(_DIRECTIVE.sub("", text)):
        depth = start = 0
        for mark in re.finditer(r"[{};]|\Z", part):
            depth = max(depth + (mark[0] == "{") - (mark[0] == "}"), 0)
            if depth == 0 or not mark[0]:
                piece, start = part[start : mark.end()], mark.end()
                if head := re.search(r"\b(?!__attribute__|reqd_|work_group_|vec_type_)(\w+)\s*\(", piece):
                    found[head[1]] += piece
    return found


class Code:
    def __init__(self, source: str, entry: str) -> None:
        definitions = _definitions(source)
        reached, waiting = {entry}, [entry]
        while waiting:
            new = set(_WORD.findall(definitions.get(waiting.pop(), ""))) & definitions.keys() - reached
            reached |= new
            waiting += new
        self._own = definitions.get(entry, "")
        # A kernel whose name comes from a macro is not found, and then the whole file counts.
        self._text = "\n".join(definitions[name] for name in reached) if self._own else _COMMENT.sub(" ", source)

    def _has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._text))

    def uses_dimension(self, index: int) -> bool:
        return self._has(rf"\bget_(global|local|group)_id\s*\(\s*{index}")

    @property
    def uses_work_groups(self) -> bool:
        return self._has(r"\b(__)?local\s+\w|\bbarrier\s*\(|\bget_(local_id|group_id)\b|\b(work|sub)_group_\w+\s*\(")

    @property
    def casts_pointers(self) -> bool:
        return self._has(r"\(\s*(const\s+)?(__)?global\s+[\w\s]+\*\s*\)")

    @property
    def divides_by_a_variable(self) -> bool:
        """Logarithms and powers count, since they too are steep near zero."""
        return self._has(r"/=?\s*[A-Za-z_(]|\b(native_|half_)?(divide|recip|rsqrt|log\d*|powr?|fmod|smoothstep)\s*\(")

    def mentions(self, *names: str) -> bool:
        return self._has(rf"\b({'|'.join(names)})\b")

    def image_kinds(self, name: str) -> set[str]:
        """NumPy's letters for the values that the kernel itself reads from an image object, or writes to it."""
        return {each[0] for each in re.findall(rf"\b(?:read|write)_image(f|i|ui)\s*\(\s*{name}\b", self._own)}
