"""Options that several commands share."""

from typing import Annotated

from typer import Option

Devices = Annotated[
    list[str] | None,
    Option(
        "--device",
        metavar="TEXT",
        help="An index, gpu, cpu, or part of a platform, device or driver name. Repeatable. Default: all.",
    ),
]
Drivers = Annotated[
    list[str] | None,
    Option("--driver", metavar="LIBRARY", help="Test this driver library without installing it."),
]
Workers = Annotated[
    int | None,
    Option("-n", "--workers", min=0, max=256, metavar="WORKERS", help="Default: one for each core."),
]
Remotes = Annotated[
    list[str] | None,
    Option("--tx", metavar="SPEC", help="A pytest-xdist remote worker, such as ssh=HOST. Repeatable."),
]
Shard = Annotated[str | None, Option("--shard", metavar="I/N", help="Run one of N parts, for `merge`.")]
Target = Annotated[str, Option("--target", metavar="builtin|opencv|FILE.py", help="Whose kernels.")]
Ops = Annotated[
    list[str] | None, Option("--op", metavar="NAME", help="An operation, or a pattern such as 'flip_*'. Repeatable.")
]
Types = Annotated[list[str] | None, Option("--type", metavar="TYPE", help="A type, such as 8UC3. Repeatable.")]
Profile = Annotated[str, Option("--profile", metavar="quick|standard|qualify", help="How much to run.")]
Seed = Annotated[str, Option("--seed", metavar="N|random", help="The same seed gives the same cases.")]
Examples = Annotated[
    int | None,
    Option("--examples", metavar="N", help="Drawn cases for each test, beside the fixed ones."),
]
Fuzz = Annotated[
    float, Option("--fuzz", metavar="SECONDS", help="After the usual cases, let Hypothesis search for this long.")
]
Timeout = Annotated[float, Option("--timeout", metavar="SECONDS", help="When a kernel counts as hung.")]
MemoryLimit = Annotated[
    int, Option("--memory-limit", metavar="MIB", help="For each worker; it sizes qualify's largest images.")
]
Allow = Annotated[
    list[str] | None,
    Option("--allow", metavar="NAME", help="Accept what OpenCV's documentation allows. Repeatable."),
]
Baseline = Annotated[str | None, Option("--baseline", metavar="FILE", help="Fail only on changes from this file.")]
Resume = Annotated[bool, Option("--resume", help="Run only what an interrupted run left.")]
Out = Annotated[str, Option("--out", metavar="DIR", help="The folder for reports.")]
