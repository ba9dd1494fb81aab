import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.depfile import make_rule, prerequisites
from waveport.emulate.stand_ins.command_line import Source, read_command_line


def read(text, hip=False):
    return read_command_line(shlex.split(text), hip=hip)


@pytest.mark.parametrize(
    "options",
    [
        "-gencode arch=compute_80,code=sm_80 -arch sm_80 -ccbin g++ --threads 0 -m64",
        '"--generate-code=arch=compute_80,code=[compute_80,sm_80]" -forward-unknown-opts',
        "-lineinfo -Xptxas -v -maxrregcount 64 -Werror all-warnings --default-stream per-thread",
        "-Xcompiler -Wall,-Werror -Xcompiler=-fPIC -Xcudafe --diag_suppress=177 -t 4 -G -g",
    ],
)
def test_options_for_a_real_gpu_are_never_taken_for_files(options):
    line = read(f"{options} -c /k.cu -o k.o")

    assert (line.mode, line.output) == ("compile", "k.o")
    assert line.inputs == [Source(Path("/k.cu"), "device")]


def test_what_the_preprocessor_needs_is_read_in_every_spelling(tmp_path):
    (tmp_path / "more.rsp").write_text('-I"/with space" -DC=3')
    line = read(
        f"-I/a,/b -isystem=/c -D A --define-macro B=2 --options-file {tmp_path}/more.rsp"
        " -Xcompiler '-DD -I/d' -UA -std=c++20"
    )

    assert line.includes == ["/a", "/b", "/c", "/with space", "/d"]
    assert (line.macros, line.standard) == ({"A": None, "B": "2", "C": "3", "D": "1"}, 20)


def test_the_linker_keeps_its_order():
    line = read("a.o -L/l -lm --shared -Xlinker -rpath,/r -Xcompiler -Wl,-z,now libb.so.1")

    assert line.inputs == [
        "a.o",
        "-L/l",
        "-lm",
        "-shared",
        "-Wl,-rpath,/r",
        "-Wl,-z,now",
        "libb.so.1",
    ]


@pytest.mark.parametrize(
    ("text", "hip", "language"),
    [
        ("/k.cpp", False, "c++"),
        ("/k.cpp", True, "device"),
        ("-x cu /k.cpp", False, "device"),
        ("-Werror /k.c", True, "c"),
        ("/K.CU", False, "device"),
    ],
)
def test_a_source_has_the_language_that_its_compiler_gives_it(text, hip, language):
    assert [source.language for source in read(text, hip).sources] == [language]


@given(st.lists(st.text("ab #$é", min_size=1).map("/{}".format), min_size=1))
def test_a_rule_gives_back_its_files(files):
    assert prerequisites(make_rule("k.o", files)) == files
