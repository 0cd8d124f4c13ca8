"""What the user asked for. Workers get a copy, so it holds file contents, not just paths."""

import re
import secrets

from msgspec import Struct

from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Profile
from clconform.reports.formats.saved_case import KernelFile, KernelMapping
from clconform.reports.formats.storage import require_utf8
from clconform.reports.gate.scope import canonical_type

DEFAULT_SEED = 0
DEFAULT_TIMEOUT = 20.0
DEFAULT_MEMORY_LIMIT = 1024
DEFAULT_OUT = "clconform-report"
MAX_EXAMPLES = 1_000_000
MAX_FUZZ_SECONDS = 1_000_000


class Settings(Struct, kw_only=True):
    devices: list[str] = []
    drivers: list[str] = []
    target: str = "builtin"
    kernel_file: KernelFile | None = None
    kernel_source: str = ""
    reference_source: str = ""  # of the kernel file that --against names
    target_mappings: list[list[KernelMapping]] = []  # for each kernel file that a target in Python names
    profile: Profile = "quick"
    ops: list[str] = []
    types: list[str] = []
    seed: int = DEFAULT_SEED
    examples: int | None = None
    fuzz: float = 0
    timeout: float = DEFAULT_TIMEOUT
    memory_limit: int = DEFAULT_MEMORY_LIMIT
    shard: tuple[int, int] | None = None
    allow: list[str] = []
    baseline: str | None = None
    baseline_text: str = ""
    resume: bool = False
    out: str = DEFAULT_OUT
    # Under pytest, the files and folders that it collects from, and patterns for those that it leaves out.
    paths: list[str] | None = None
    ignored: list[str] = []
    drawn_only: bool = False  # for benchmarks, which compare equal case counts

    def __post_init__(self) -> None:
        require_utf8(self.target, self.baseline, self.out, *self.drivers, *self.devices)
        self.ops = sorted({op.lower() for op in _split(self.ops)})
        self.types = sorted(set(map(canonical_type, _split(self.types))))
        self.allow = sorted({name.lower() for name in _split(self.allow)})
        if self.examples is not None and not 0 <= self.examples <= MAX_EXAMPLES:
            raise CannotRun(f"--examples must be from 0 to {MAX_EXAMPLES:,}")
        if not 0 <= self.fuzz <= MAX_FUZZ_SECONDS:
            raise CannotRun(f"--fuzz must be from 0 to {MAX_FUZZ_SECONDS:,} seconds")
        if not 0 < self.timeout <= 86400:
            raise CannotRun("--timeout must be more than 0 and at most 86400 seconds")
        if not 64 <= self.memory_limit <= 8000:
            raise CannotRun("--memory-limit must be from 64 to 8000 MiB")

    def samples(self, library: bool) -> bool:
        """Whether only some types of each operation run."""
        return library and self.profile == "quick" and not (self.ops or self.types)

    def drawn_cases(self, library: bool) -> int:
        return self._usual_examples(library) if self.examples is None else self.examples

    def _usual_examples(self, library: bool) -> int:
        return 100 if not library else 50 if self.profile == "qualify" else 20

    def full_strength(self, library: bool) -> bool:
        """Whether each test gets all the cases that its profile gives it."""
        enough = self.drawn_cases(library) >= self._usual_examples(library) and not self.drawn_only
        return enough and self.memory_limit >= DEFAULT_MEMORY_LIMIT


def _split(texts: list[str]) -> list[str]:
    # An empty name stays, and is refused later: a blank variable must not select everything.
    return [name.strip() for text in texts for name in text.split(",")]


def parse_seed(text: str) -> int:
    if text.lower() == "random":
        return secrets.randbelow(2**32)
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise CannotRun(f"--seed must be `random` or a whole number of up to 18 digits, not {text!r}")
    return int(text)


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise CannotRun(f"--shard must be I/N with I from 1 to N, not {text!r}")
    return int(match[1]), int(match[2])
