"""Imported once by the process that commands are forked from. It does what each of them would else do for itself."""

from contextlib import redirect_stdout, suppress
from importlib import import_module
from io import StringIO

from clconform.harness.cases.draws import hypothesis_draws
from clconform.harness.cli.main import app
from clconform.harness.devices.forking import warm_up
from clconform.harness.plan.settings import DEFAULT_SEED

warm_up()  # the children of all commands then come from the same two servers
for name in ("harness.cli.running", "harness.cli.replaying", "harness.plugin.hooks", "kernels.builtin"):
    import_module(f"clconform.{name}")
import_module("clconform.reports.writers.pictures")
hypothesis_draws(DEFAULT_SEED, 0)
with suppress(SystemExit), redirect_stdout(StringIO()):
    app(["--version"])  # Typer imports much of itself only now
