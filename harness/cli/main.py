"""The commands and their options. Each imports what it needs when it runs, so that --help answers at once."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from clconform.harness.cli import options as o
from clconform.harness.cli.streams import outliving_its_reader
from clconform.harness.plan.settings import DEFAULT_MEMORY_LIMIT, DEFAULT_OUT, DEFAULT_SEED, DEFAULT_TIMEOUT, Settings
from clconform.reports.errors import CannotRun

# Imports and planning make many objects that last. By default Python would search them for cycles again and again.
_OBJECTS_PER_COLLECTION = 20_000

app = typer.Typer(
    help="Checks that OpenCL image kernels give the right pixels and touch nothing else.\n\n"
    "Exit status: 0 all is well, 1 findings, 2 could not run.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"clconform {version('clconform')}")
        raise Exit


def _run(context: typer.Context) -> None:
    from clconform.harness.devices.forking import warm_up

    warm_up()
    from clconform.harness.cli.running import run_command

    raise Exit(run_command(context.params))


@app.callback()
def common_options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def devices(driver: o.Drivers = None) -> None:
    """Show devices, their capabilities, and why a driver is unusable."""
    from clconform.harness.cli.devices import show_devices

    raise Exit(show_devices(driver or []))


@app.command("list")
def list_tests(
    context: typer.Context,
    target: o.Target = "builtin",
    profile: o.Profile = "quick",
    op: o.Ops = None,
    type: o.Types = None,
    shard: o.Shard = None,
    device: Annotated[list[str] | None, Option(hidden=True)] = None,  # ids are the same on every device
) -> None:
    """Print the ids of the tests that `run` would run."""
    from clconform.harness.cli.planning import listed_tests, settings_from

    print("\n".join(test.id for test in listed_tests(settings_from(context.params))))


@app.command()
def run(
    context: typer.Context,
    device: o.Devices = None,
    driver: o.Drivers = None,
    target: o.Target = "builtin",
    profile: o.Profile = "quick",
    op: o.Ops = None,
    type: o.Types = None,
    seed: o.Seed = str(DEFAULT_SEED),
    examples: o.Examples = None,
    fuzz: o.Fuzz = 0,
    workers: o.Workers = None,
    tx: o.Remotes = None,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    memory_limit: o.MemoryLimit = DEFAULT_MEMORY_LIMIT,
    shard: o.Shard = None,
    allow: o.Allow = None,
    baseline: o.Baseline = None,
    resume: o.Resume = False,
    out: o.Out = DEFAULT_OUT,
) -> None:
    """Test kernels on devices, and write a report for each device."""
    _run(context)


@app.command()
def check(
    context: typer.Context,
    file: Annotated[str, Argument(metavar="FILE.cl")],
    entry: Annotated[str | None, Option(metavar="NAME", help="One kernel. Default: all in the file.")] = None,
    op: Annotated[list[str] | None, Option(metavar="NAME", help="Judge by this operation of the catalogue.")] = None,
    against: Annotated[
        str | None,
        Option(metavar="FILE.py:FUNCTION|OTHER.cl[:ENTRY]", help="Judge by your function, or by another kernel."),
    ] = None,
    against_device: Annotated[str | None, Option(metavar="TEXT", help="The device for that other kernel.")] = None,
    atol: Annotated[float | None, Option(metavar="X", help="The absolute tolerance.")] = None,
    rtol: Annotated[float | None, Option(metavar="X", help="The relative tolerance.")] = None,
    ulps: Annotated[int | None, Option(metavar="N", help="The tolerance in units in the last place.")] = None,
    values: Annotated[
        str | None, Option(metavar="LOW..HIGH|any", help="The pixels' range. Without --op, floats are 0..4 or 0..1.")
    ] = None,
    arg: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE|LOW..HIGH|ROLE", help="What one argument of the kernel is. Repeatable."),
    ] = None,
    type: o.Types = None,
    grid: Annotated[
        list[str] | None, Option(metavar="X,Y|exact|rounded", help="The work items, as in cols//4,rows:exact.")
    ] = None,
    size_multiple: Annotated[str, Option(metavar="COLSxROWS", help="Sizes must be multiples of this.")] = "1x1",
    least_size: Annotated[str, Option(metavar="COLSxROWS", help="Sizes must be at least this.")] = "1x1",
    image: Annotated[list[str] | None, Option(metavar="FILE", help="A picture to try as well. Repeatable.")] = None,
    size: Annotated[list[str] | None, Option(metavar="COLSxROWS", help="A size to try as well. Repeatable.")] = None,
    define: Annotated[
        list[str] | None,
        Option("-D", metavar="NAME[=VALUE]", help="A macro; {T}, {DT}, {WT} and others vary by type."),
    ] = None,
    include: Annotated[list[str] | None, Option("-I", metavar="DIR", help="A folder of headers.")] = None,
    build_options: Annotated[str, Option(metavar="TEXT", help="More options for the compiler.")] = "",
    local_size: Annotated[str | None, Option(metavar="X,Y", help="The work-group shape.")] = None,
    align: Annotated[str, Option(metavar="pixel|channel", help="What offsets and steps are multiples of.")] = "pixel",
    in_place: Annotated[bool, Option("--in-place", help="Also let the destination be a source.")] = False,
    device: o.Devices = None,
    driver: o.Drivers = None,
    profile: o.Profile = "quick",
    seed: o.Seed = str(DEFAULT_SEED),
    examples: o.Examples = None,
    fuzz: o.Fuzz = 0,
    workers: o.Workers = None,
    tx: o.Remotes = None,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    memory_limit: o.MemoryLimit = DEFAULT_MEMORY_LIMIT,
    shard: o.Shard = None,
    allow: o.Allow = None,
    baseline: o.Baseline = None,
    resume: o.Resume = False,
    out: o.Out = DEFAULT_OUT,
) -> None:
    """Test the kernels of one file, whatever their arguments."""
    _run(context)


@app.command()
def replay(
    case: Annotated[Path, Argument(metavar="CASE.json")],
    device: o.Devices = None,
    driver: o.Drivers = None,
    target: Annotated[
        str | None,
        Option(metavar="builtin|FILE.py|FILE.cl", help="Run this kernel instead of the saved one."),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="FILE.py:FUNCTION", help="Ask this function again, in place of its saved answer.")
    ] = None,
    python_path: Annotated[
        list[str] | None, Option(metavar="DIR", help="A folder in which the target finds its imports. Repeatable.")
    ] = None,
    allow: o.Allow = None,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Run one saved case again, on any device."""
    from clconform.harness.cli.replaying import replay_command

    settings = Settings(devices=device or [], drivers=driver or [], allow=allow or [], timeout=timeout)
    raise Exit(replay_command(case, settings, target, python_path or [], against))


@app.command("baseline")
def make_baseline(
    report: Annotated[Path, Argument(metavar="REPORT")],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="Created, or updated keeping its comments.")],
) -> None:
    """Accept a run as the baseline. A REPORT is an --out folder or one report.json."""
    from clconform.harness.cli.reporting import baseline_command

    baseline_command(report, output)


@app.command()
def diff(old: Annotated[Path, Argument(metavar="OLD")], new: Annotated[Path, Argument(metavar="NEW")]) -> None:
    """Show regressions, fixes and accuracy drift between two reports."""
    from clconform.harness.cli.reporting import diff_command

    raise Exit(diff_command(old, new))


@app.command()
def merge(reports: Annotated[list[Path], Argument(metavar="REPORT...")], out: o.Out = DEFAULT_OUT) -> None:
    """Join shards, or set several runs side by side."""
    from clconform.harness.cli.reporting import merge_command

    raise Exit(merge_command(reports, out))


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a thread for each core, in each worker
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.stdout, sys.stderr = outliving_its_reader(1), outliving_its_reader(2)
    try:
        app()
    except CannotRun as error:
        print(f"clconform: {error}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as request:
        sys.exit(2 if request.code == 130 else request.code)  # Ctrl-C
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(2)  # Python's own status, 1, would read as a finding
    finally:
        gc.freeze()  # or Python would search every object for cycles once more as it exits
