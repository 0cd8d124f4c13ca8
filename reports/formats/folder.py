"""The `--out` folder. It lists every file that it writes, and replaces or removes no other."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clconform.reports.errors import CannotRun
from clconform.reports.formats.fuzz_failures import FUZZ_FAILURES_FILE

_MANIFEST = ".clconform-files"
_SET_ASIDE = ".previous"


class OutFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        with self._errors(root):
            root.mkdir(parents=True, exist_ok=True)
            self._manifest = (root / _MANIFEST).open("a+b", buffering=0)
            try:
                fcntl.flock(self._manifest, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._manifest.close()
                raise CannotRun(f"another clconform is writing to {root}: choose another --out") from None
            self._manifest.seek(0)
            self._ours = {name for name in os.fsdecode(self._manifest.read()).splitlines() if self._inside(name)}
        self._synced = time.monotonic()

    def _inside(self, name: str) -> bool:
        return "\0" not in name and (self.root / name).parent.resolve().is_relative_to(self.root.resolve())

    @staticmethod
    @contextmanager
    def _errors(path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CannotRun(f"cannot write {path}: {error.strerror}") from error

    def close(self) -> None:
        self._manifest.close()

    def require_free(self, name: str) -> None:
        path = self.root / name
        if not self._inside(name):
            raise CannotRun(f"{path} leads out of {self.root}")
        if name not in self._ours and os.path.lexists(path):
            raise CannotRun(f"{path} is in the way, and clconform did not write it: move it or choose another --out")

    def _claim(self, name: str) -> Path:
        path = self.root / name
        # The failures of searches are left off the list, since what is on it goes when the next run begins.
        if name not in self._ours and name != FUZZ_FAILURES_FILE:
            self.require_free(name)
            self._manifest.write(os.fsencode(name) + b"\n")
            self._ours.add(name)
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True)
        return path

    def write(self, name: str, content: str | bytes) -> None:
        """All or nothing: a full disk leaves the file as it was."""
        with self._errors(self.root / name):
            path, partial = self._claim(name), self._claim(f"{name}.partial")
            try:
                partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def append(self, name: str, line: bytes) -> None:
        with self._errors(self.root / name), self._claim(name).open("ab") as file:
            file.write(line + b"\n")
            if time.monotonic() - self._synced > 5:  # a driver can take the whole machine down
                file.flush()
                os.fsync(file.fileno())
                self._synced = time.monotonic()

    def remove(self, name: str) -> None:
        if name in self._ours:
            with self._errors(self.root / name):
                (self.root / name).unlink(missing_ok=True)

    def _existing(self, set_aside: bool) -> list[str]:
        return [n for n in sorted(self._ours) if n.endswith(_SET_ASIDE) == set_aside and (self.root / n).is_file()]

    def set_aside(self) -> None:
        """Rename the last run's files. They cannot pass for this run's, yet a mistyped command loses nothing."""
        if current := self._existing(set_aside=False):
            self.discard_previous()
            with self._errors(self.root):
                for name in current:
                    (self.root / name).replace(self._claim(name + _SET_ASIDE))

    def bring_back(self) -> None:
        """Undo `set_aside`, if no run has begun since."""
        if not self._existing(set_aside=False):
            with self._errors(self.root):
                for name in self._existing(set_aside=True):
                    (self.root / name).replace(self._claim(name.removesuffix(_SET_ASIDE)))

    def discard_previous(self) -> None:
        for name in self._existing(set_aside=True):
            self.remove(name)
        gone = {name for name in self._ours if not (self.root / name).exists()}
        for folder in sorted({parent for name in gone for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it holds something else
                (self.root / folder).rmdir()
        self.forget_missing()

    def forget_missing(self) -> None:
        """A name is ours only while our file has it: the user may put their own there later."""
        self._ours = {name for name in self._ours if (self.root / name).exists()}
        with self._errors(self.root / _MANIFEST):
            self._manifest.truncate(0)
            self._manifest.write(b"".join(os.fsencode(name) + b"\n" for name in sorted(self._ours)))
