"""`clconform run` without the fixed cases, so that it runs as many cases as the plain harness.

python -m benchmarks.speed.drawn_only WORKERS CASES TARGET OP...
"""

import sys
from pathlib import Path

from benchmarks.speed.selection import TYPES
from clconform.harness.cli.running import run
from clconform.harness.plan.settings import Settings
from clconform.reports.formats.folder import OutFolder

if __name__ == "__main__":
    workers, cases, target, *ops = sys.argv[1:]
    settings = Settings(target=target, ops=ops, types=TYPES, profile="standard", examples=int(cases), drawn_only=True)
    settings.devices = ["pocl"]  # or a binding would run on Oclgrind too
    folder = OutFolder(Path(settings.out))
    folder.set_aside()
    sys.exit(run(settings, folder, int(workers)))
