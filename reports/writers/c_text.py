"""Any text as string literals of C."""

import re

MAX_LITERAL = 2000  # C99 compilers need not accept a string of more than 4095 bytes
_C_ESCAPES = {b'"': b'\\"', b"\\": b"\\\\", b"\n": b"\\n", b"\t": b"\\t", b"?": b"\\?"}


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="replace") if isinstance(text, str) else text


def c_string(text: str | bytes) -> str:
    def escape(match: re.Match[bytes]) -> bytes:
        return _C_ESCAPES.get(match[0]) or b"\\%03o" % ord(match[0])

    # A second question mark could make a trigraph.
    return '"' + re.sub(rb'["\\]|(?<=\?)\?|[^ -~]', escape, _as_bytes(text)).decode() + '"'


def c_lines(text: str | bytes) -> list[str]:
    """String literals that add up to the text, one for each line."""
    lines = _as_bytes(text).splitlines(keepends=True)
    return [c_string(line[at : at + MAX_LITERAL]) for line in lines for at in range(0, len(line), MAX_LITERAL)]
