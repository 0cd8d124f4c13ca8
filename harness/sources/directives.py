"""Splits a source file into plain text and the preprocessor directives that decide what it includes."""

import re
from dataclasses import dataclass, field

# Strings are matched too, so that a /* inside one starts no comment.
_HIDDEN = re.compile(r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|//(?:\\\n|[^\n])*+|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_DIRECTIVE = re.compile(
    r"^[ \t\f\v\0]*+#[ \t\0]*+(include|define|undef|pragma|ifdef|ifndef|if|elifdef|elifndef|elif|else|endif)\b(.*)\n",
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class Piece:
    """One directive, or the lines between two."""

    text: str
    line: int
    keyword: str = ""  # empty for the lines between directives
    argument: str = ""  # what follows the keyword, as one line with no comments
    blank: bool = False  # it holds only comments and spaces

    @property
    def macro(self) -> str:
        """The name that a #define or #undef is about."""
        return re.split(r"\W", self.argument, maxsplit=1)[0]


@dataclass
class Branch:
    condition: Piece
    body: "list[Piece | Conditional]" = field(default_factory=list)


@dataclass
class Conditional:
    """From an #if, #ifdef or #ifndef to its #endif."""

    branches: list[Branch]
    end: Piece | None = None  # a missing #endif is for the compiler to report


def without_comments(text: str) -> str:
    """Each comment becomes as many spaces."""
    return _HIDDEN.sub(lambda match: " " * len(match[0]) if match[0][0] == "/" else match[0], text)


def split(text: str) -> list[Piece]:
    """`text` must end with a newline, and hold no NUL."""
    # Comments become spaces and line continuations become NULs, so that each position stays where it was.
    code = without_comments(text).replace("\\\n", "\0\0")
    pieces, position, line = [], 0, 1
    for match in _DIRECTIVE.finditer(code):
        before = text[position : match.start()]
        if before:
            pieces.append(Piece(before, line, blank=code[position : match.start()].isspace()))
        line += before.count("\n")
        pieces.append(Piece(text[match.start() : match.end()], line, match[1], match[2].replace("\0", "").strip()))
        line, position = line + pieces[-1].text.count("\n"), match.end()
    if position < len(text):
        pieces.append(Piece(text[position:], line, blank=code[position:].isspace() and code.endswith("\n")))
    return pieces


def nest(pieces: list[Piece]) -> list[Piece | Conditional]:
    """Gather the pieces between each #if and its #endif."""
    top: list[Piece | Conditional] = []
    unclosed: list[Conditional] = []
    for piece in pieces:
        body = unclosed[-1].branches[-1].body if unclosed else top
        if piece.keyword.startswith("if"):
            unclosed.append(Conditional([Branch(piece)]))
            body.append(unclosed[-1])
        elif piece.keyword.startswith("el") and unclosed:
            unclosed[-1].branches.append(Branch(piece))
        elif piece.keyword == "endif" and unclosed:
            unclosed.pop().end = piece
        else:
            body.append(piece)
    return top


def definedness_test(condition: Piece) -> tuple[str, bool] | None:
    """For a condition that only asks whether one macro is defined: its name, and the answer that it wants."""
    if condition.keyword.endswith("def"):
        return condition.argument, not condition.keyword.endswith("ndef")
    match = re.fullmatch(r"(!?)\s*defined\b\s*\(?\s*(\w+)\s*\)?", condition.argument)
    return (match[2], not match[1]) if match else None
