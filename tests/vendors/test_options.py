import pytest

from waveport.vendors.options import options


@pytest.mark.parametrize(
    ("line", "hip", "read"),
    [
        ("-Ia,b -D X=1,2", False, [("-I", "a"), ("-I", "b"), ("-D", "X=1,2")]),
        ("-Ia,b --std c++17", True, [("-I", "a,b"), ("-std", "c++17")]),
        ("-Werror all-warnings k.cu", False, [("", "all-warnings"), ("input", "k.cu")]),
        ("-Xcompiler -DA,-Iinc", False, [("-D", "A"), ("-I", "inc")]),
        ("-Xarch_device -DA", True, [("switch", "-Xarch_device"), ("-D", "A")]),
        ("-Werror -DX", False, [("-D", "X")]),
        ("-Werror k.hip", True, [("input", "k.hip")]),
        ("-include-pch a -includeb", True, [("", "a"), ("-include", "b")]),
        ("-lineinfo -lm -I", False, [("switch", "-lineinfo"), ("-l", "m"), ("-I", "")]),
    ],
)
def test_an_option_takes_its_value_as_its_compiler_does(line, hip, read):
    assert list(options(line.split(), hip=hip)) == read
