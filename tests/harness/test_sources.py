"""A kernel with its headers pasted in must preprocess to just what the files themselves do."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from clconform.harness.sources.reading import read_program
from clconform.reports.errors import CannotRun

needs_cpp = pytest.mark.skipif(not shutil.which("cpp"), reason="needs a C preprocessor")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        path = Path("src", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def cpp(*arguments, text=None):
    done = subprocess.run(["cpp", "-P", "-w", "-nostdinc", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def assert_same_program(options=()):
    """A and B stand for what a device defines: the harness is not told of them."""
    text, remaining = read_program(Path("src/k.cl"), options)
    for device in ([], ["-DA"], ["-DB"], ["-DA", "-DB"]):
        assert cpp(*remaining, *device, "-", text=text) == cpp(*options, *device, "src/k.cl")


def guarded(name, body):
    return f"/* licence */\n#ifndef {name}\n#define {name}\n{body}\n#endif\n"


def include(*names):
    return "".join(f'#include "{name}.h"\n' for name in names)


TWO = {"a.h": guarded("A_H", include("b") + "a __LINE__"), "b.h": guarded("B_H", include("a") + "b __LINE__")}
STRING = "#define STR_(x) #x\n#define STR(x) STR_(x)\n#define JOIN(a, b) a ## b\n"
PROGRAMS = {
    "under #if 0": (f"#if 0\n{include('a', 'absent')}#endif\n{include('b')}", {}, []),
    "under a condition": (
        f"#ifdef A\n{include('a')}#elif B\n__LINE__\n#else\n__LINE__\n#endif\n{include('b')}",
        {},
        [],
    ),
    "X-macros": (f"#define X 1\n{include('x')}#undef X\n#define X 2\n{include('x')}", {"x.h": "X"}, []),
    "guard undefined": (f"#ifdef A\n{include('a')}#endif\n#undef B_H\n{include('a', 'b')}", {}, []),
    "guard given": (include("a", "b"), {}, ["-D", "A_H"]),
    "guard shared": (f"#if A\n{include('c')}#endif\n{include('a', 'b')}", {"c.h": guarded("A_H", "c")}, []),
    "once": (include("o-o", "o_o", "o-o"), {"o-o.h": "#pragma once\none", "o_o.h": "#pragma once\ntwo"}, []),
    "once, maybe": (include("o", "o"), {"o.h": "#ifdef A\n#pragma once\n#endif\no"}, []),
    "itself": (
        '#ifndef T\n#define T 1\n#include "k.cl"\n#undef T\n#define T 2\n#include "k.cl"\n#else\nT\n#endif',
        {},
        [],
    ),
    "itself, counting": ('#if N == 0\n#undef N\n#define N 1\n#include "k.cl"\n#endif\nN', {}, []),
    "comments": ('"/*"\n/* x\n*/ # /**/ include \\\n "a.h" /* y\n*/\n// \\\n#include "absent.h"\n"*/"', {}, []),
    "two words": ("#include <c.h>", {"my lib/c.h": "lib", "c.h": "beside"}, ["-I", "src/my lib"]),
    "macro": ('#define H "c.h"\n#include H', {"lib/c.h": "c __LINE__"}, ["-Isrc/lib"]),
    "macro by device": ('#ifdef A\n#define H "a.h"\n#else\n#define H "b.h"\n#endif\n__LINE__\n#include H', {}, []),
    "macro from -D": ('#ifndef H\n#define H "a.h"\n#endif\n#include H', {}, ['-DH="b.h"']),
    "macro made a string": (STRING + "#include STR(JOIN(c, 1)/N.h)", {"c1/n.h": "n"}, ["-DN=n"]),
    "__has_include": ("#if __has_include(<c.h>)\n#include <c.h>\n#endif", {"lib/c.h": "c"}, ["-Isrc/lib"]),
}


@needs_cpp
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_pasted_text_is_the_same_program(name):
    kernel, headers, options = PROGRAMS[name]
    write({**TWO, **headers, "k.cl": kernel + "\n__LINE__\n"})
    assert_same_program(options)


@needs_cpp
@pytest.mark.parametrize("seed", range(20))
def test_headers_that_include_each_other_at_random(seed):
    draw = random.Random(seed)

    def body(name):
        forms = ["{}", "{}", "#ifdef A\n{}#endif\n", "#if B\n#else\n{}#endif\n", "#if 0\n{}#endif\n"]
        forms += ["#ifndef H0\n{}#endif\n", "#ifndef H1\n{}#endif\n"]
        return "".join(draw.choice(forms).format(include(draw.randrange(5))) + f"{name} __LINE__\n" for _ in range(3))

    headers = {
        f"{n}.h": draw.choice([guarded(f"H{n}", body(n)), guarded(f"H{n % 2}", body(n)), "#pragma once\n" + body(n)])
        for n in range(5)
    }
    write({**headers, "k.cl": body("k") + f"#ifdef A\n#undef H{seed % 5}\n#endif\n" + body("k")})
    assert_same_program()


@pytest.mark.parametrize(
    ("guard", "form"),
    [
        (guarded, '#include "{n}.h"\n'),
        (guarded, '#ifndef H{n}\n#include "{n}.h"\n#endif\n'),
        (lambda name, body: f"#pragma once\n{body}\n", '#include "{n}.h"\n'),
    ],
)
def test_guarded_headers_that_all_include_each_other_are_pasted_once(guard, form):
    everything = "".join(form.format(n=n) for n in range(60))
    write({f"{n}.h": guard(f"H{n}", f"{everything}body_{n};") for n in range(60)} | {"k.cl": everything})
    text, _ = read_program(Path("src/k.cl"))
    assert [text.count(f"body_{n};") for n in range(60)] == [1] * 60
    assert len(text) < 20_000


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({f"{n}.h": include(n + 1, n + 1) for n in range(40)} | {"40.h": "x" * 9999}, "past the limit"),
        ({"0.h": include(0)}, "without end"),
        ({"0.h": "\n" + include("absent")}, '0.h:2: cannot find the header "absent.h"'),
    ],
)
def test_a_source_that_cannot_be_made_is_refused(files, message):
    write({**files, "k.cl": include(0)})
    with pytest.raises(CannotRun, match=message):
        read_program(Path("src/k.cl"))


@pytest.mark.parametrize("folder", [["-I", "src/my lib"], ["-Isrc/my lib"], ["-I src/my lib"], ['-w -I "src/my lib"']])
def test_only_folders_are_taken_out_of_the_options(folder):
    write({"k.cl": include("c"), "my lib/c.h": "found"})
    text, remaining = read_program(Path("src/k.cl"), [*folder, "-DLOW=-INFINITY", "-D", "N=-I"])
    assert "found" in text
    assert [option for option in remaining if option != "-w"] == ["-DLOW=-INFINITY", "-DN=-I"]
