"""Every operation whose family has no module here, such as those that a `--target` file defines for itself."""

from pathlib import Path

from clconform.harness.plugin.suite import other_tests

test_other = other_tests(path.stem.removeprefix("test_") for path in Path(__file__).parent.glob("test_*.py"))
