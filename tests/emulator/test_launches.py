from hypothesis import given
from hypothesis import strategies as st

from waveport.emulator.rewrite import rewrite
from waveport.emulator.text import Text

MARKER = '# 1 "k.cu"\n'
ARGUMENTS = st.sampled_from(["x", "0", "__null", "{1, 2}", "f<1, 0, 2>(x)", "p->a >> 1", '">>>,"'])
SPACE = st.sampled_from(["", " ", "\n", "\n\t"])
PIECES = """<<< >>> ( ) { } [ ] , ; k 0 < > asm extern float2 inline __waveport_shared
    __waveport_kernel __waveport_bounds( struct " hipLaunchKernel( (void*) :: .""".split()  # noqa: SIM905


@given(st.lists(st.tuples(ARGUMENTS, SPACE), max_size=6), SPACE)
def test_a_launch_keeps_its_lines_and_names_each_argument_once(arguments, space):
    listed = ",".join(argument + gap for argument, gap in arguments)
    source = f"{MARKER}void f() {{ k{space}<<<1,{space}2>>>{space}({listed}); }}"

    result = rewrite(Text(source))

    assert result.content.count("\n") == source.count("\n")
    assert "<<<" not in result.content
    assert result.partner(result.content.index("{")) == len(result.content) - 1
    for argument in ("__null", "{1, 2}", "f<1, 0, 2>(x)", "p->a >> 1"):
        assert result.content.count(argument) == source.count(argument)


@given(st.lists(st.sampled_from([*PIECES, "\n"]), max_size=40))
def test_broken_code_is_left_for_the_compiler_with_its_lines(pieces):
    source = MARKER + " ".join(pieces)
    assert rewrite(Text(source)).content.count("\n") == source.count("\n")
