"""Runs the command line in a fork of a process that has imported it already, which halves the time of a small run."""

import multiprocessing
import os
import sys
from importlib import import_module
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["command_preparation"], on_error="fail")
_TEST_FOLDERS = {str(Path(__file__).parent), str(Path(__file__).parent.parent)}


def _command(arguments, cwd, env, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["clconform", *arguments]
    sys.path[:] = [each for each in sys.path if each not in _TEST_FOLDERS]
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    import_module("clconform.harness.cli.main").main()


def run_forked(arguments, cwd, env, timeout):
    """Variables that Python or a library reads as it starts have no effect here."""
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = _PROCESSES.Process(target=_command, args=(arguments, cwd, env, outputs))
        process.start()
        try:
            process.join(timeout)
            assert process.exitcode is not None, f"no end within {timeout} s"
        finally:
            process.kill()
        return CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in outputs))
