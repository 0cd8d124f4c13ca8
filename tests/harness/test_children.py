"""A child is a fork of a server, and must behave as a new process would."""

import signal
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from support import gone, wait_until

from clconform.harness.devices import forking
from clconform.harness.devices.child import Child, Died

SERVICE = """
import os, subprocess

class Service:
    def __init__(self, shared):
        pass

    def evaluate(self, text):
        return eval(text)
"""


@pytest.fixture
def service(tmp_path, monkeypatch):
    """Returns a function that saves a service's code, and starts a child that runs it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(forking, "_servers", {})

    def start(code=SERVICE, **settings):
        (tmp_path / "sample_service.py").write_text(code)
        return closing(Child("sample_service:Service", settings))

    yield start
    for server in forking._servers.values():
        server.close()


def ask(child, text):
    return child.call("evaluate", text, timeout=60)


def server_of(child):
    return psutil.Process(ask(child, "os.getpid()")).parent().parent()


def wait_until_gone(processes):
    wait_until(lambda: all(map(gone, processes)), seconds=60)


def test_a_child_gets_the_variables_and_folder_of_the_moment(service, monkeypatch, tmp_path):
    question = "os.environ.get('ONE'), os.environ.get('TWO'), os.getcwd()"
    with service(ONE="1") as first:
        assert ask(first, question) == ("1", None, str(Path.cwd()))
        (tmp_path / "later").mkdir()
        monkeypatch.chdir(tmp_path / "later")
        monkeypatch.setenv("TWO", "2")
        with service() as second:
            assert ask(second, question) == (None, "2", str(tmp_path / "later"))
            assert server_of(second) == server_of(first)


def test_a_variable_that_the_linker_reads_takes_a_new_server_and_spares_older_children(service):
    with service() as first, service(LD_LIBRARY_PATH="/nowhere") as second:
        assert server_of(second).environ()["LD_LIBRARY_PATH"] == "/nowhere"
        assert ask(first, "1 + 1") == 2


@pytest.mark.parametrize(
    ("ending", "status"), [("os._exit(7)", 7), ("os.abort()", -signal.SIGABRT), ("1 / 0", 1), ("exit(0)", 0)]
)
def test_how_a_child_ended_is_known(service, ending, status):
    with service() as child, pytest.raises(Died) as death:
        ask(child, ending)
    assert (death.value.exit_status, death.value.resources) == (status, False)


@pytest.mark.parametrize(
    ("code", "said"), [("import no_such_library", "no_such_library"), ("import os; os.abort()", "signal 6")]
)
def test_a_library_that_does_not_load_is_explained(service, code, said):
    with service(code) as child, pytest.raises(Died, match=said):
        ask(child, "1")


def test_a_killed_server_is_replaced_and_a_killed_watcher_is_no_crash(service):
    with service() as first:
        server, process = server_of(first), psutil.Process(first.pid)
        server.kill()
        wait_until_gone([server])
        with service() as second:
            assert ask(first, "1") == ask(second, "1") == 1
        process.parent().kill()
        wait_until_gone([process])
        with pytest.raises(Died) as death:
            ask(first, "1")
    assert death.value.resources


def test_closing_a_child_ends_what_it_started(service):
    with service() as child:
        sleeper = psutil.Process(ask(child, "subprocess.Popen(['sleep', '600']).pid"))
    assert not psutil.pid_exists(child.pid)
    wait_until_gone([sleeper])


def test_a_program_that_closes_nothing_leaves_no_process_and_no_warning(tmp_path):
    code = f"""
import psutil
from clconform.harness.devices.child import Child
child = Child({forking.OPENCV_SERVICE!r}, {{}})
child.call("version", timeout=60)
print(*(each.pid for each in psutil.Process().children(recursive=True)))
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (len(done.stdout.split()), done.stderr) == (3, "")
    for pid in done.stdout.split():
        with suppress(psutil.NoSuchProcess):
            wait_until_gone([psutil.Process(int(pid))])
