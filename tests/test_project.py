"""The project's own shape: its layers, its generated pages, and how it installs."""

import ast
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
from support import DEVICE, ROOT, clconform, run

from clconform.reference.catalogue import CATALOGUE, FAMILIES
from docs.generate import PAGES


def test_the_harness_and_the_reports_name_no_family_or_operation():
    # Ordinary words of the code that are also the names of operations.
    names = (CATALOGUE.keys() | set(FAMILIES)) - {"min", "max", "log", "border", "merge", "sum", "split"}
    for path in (*(ROOT / "harness").rglob("*.py"), *(ROOT / "reports").rglob("*.py")):
        texts = {node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant)}
        assert not texts & names, path


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == PAGES[name](), "run: python docs/generate.py"


def test_each_link_in_the_manual_leads_somewhere():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "examples" / "README.md", *ROOT.glob("docs/*.md")):
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], page.name


def test_installing_adds_nothing_to_an_unrelated_pytest_run(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import sys\ndef test(): assert not [name for name in sys.modules if name.startswith('clconform')]"
    )
    assert run(sys.executable, "-m", "pytest", cwd=tmp_path).status == 0


def test_a_suite_without_the_plugin_fails_instead_of_vanishing(tmp_path):
    shutil.copy(ROOT / "suites" / "test_flip.py", tmp_path)
    finished = run(sys.executable, "-m", "pytest", cwd=tmp_path)
    assert finished.status == 1
    assert "enable the plugin" in finished.text


@pytest.mark.skipif(not (ROOT / ".git").exists() or not shutil.which("git"), reason="needs a git checkout")
def test_an_install_from_a_git_url_runs_the_same_cases(tmp_path):
    source, environment, work = tmp_path / "source", tmp_path / "environment", tmp_path / "work"
    for name in ("reference", "harness", "kernels", "suites", "reports"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, *command], check=True)
    # It borrows this environment's libraries, but not its editable clconform. pip builds a wheel on the way.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    [site] = environment.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    install = ["-m", "pip", "install", "-q", "--no-deps", "--ignore-installed", f"git+{source.as_uri()}"]
    subprocess.run([environment / "bin/python", *install], check=True)
    assert sorted(path.name for path in site.iterdir() if path.is_dir() and "-info" not in path.name) == ["clconform"]

    work.mkdir()
    options = ["run", "--op", "flip_cols,add_scalar,bgr2gray", "--type", "8UC3", "--device", DEVICE, "-n", "2"]
    installed = run(environment / "bin/clconform", *options, "--out", "installed", cwd=work)
    editable = clconform(*options, "--out", "editable", cwd=work)
    assert (installed.status, editable.status) == (0, 0)
    digests = [{name: r["digest"] for name, r in editable.results(out).items()} for out in ("installed", "editable")]
    assert digests[0] == digests[1]
