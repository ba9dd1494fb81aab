"""What holds for every file, however it was saved."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.port.ports import port_of, ported, single, texts

CASES = sorted((Path(__file__).parents[1] / "rules/cases").glob("*.*"))
KERNELS = sorted((Path(__file__).parent / "kernels").iterdir())
COMMENT_OR_STRING = re.compile(r'//[^\r\n]*|/\*.*?\*/|(?<!include )"(?:[^"\\\n]|\\.)*"', re.DOTALL)
STATEMENTS = [
    "v += __shfl_down_sync ( 0xffffffff , v , warpSize / 2 ) ;",
    "v = __shfl_sync ( __ballot_sync ( ~0u , v ) , v , 0 , 16 ) ;",
    "v = __any_sync ( m , __all_sync ( -1 , v ) ) + __activemask ( ) ;",
    "__syncwarp ( m | 1 ) ;",
    "v = prop . warpSize + __vadd4 ( v , __ldcs ( x ) ) ;",
    "cudaFuncSetAttribute ( k , cudaFuncAttributeMax , 1 ) ;",
    "cudaEventCreate ( & e , 0 ) ;",
    'printf ( "cudaFree __shfl_sync(~0u, warpSize)" ) ;',
]
GAPS = [" ", "\t", "\n", " /* cudaFree, (warpSize */ ", " // caf\xe9 __any_sync(\n"]
PRELUDE = "constexpr int kRows = 4;\n__device__ int row(int v) { return v / warpSize + kRows; }\n"
WIDE = "#ifdef __HIPCC__\n#define WARP 64\n#else\n#define WARP 32\n#endif\nint w = WARP;\n"
UNUSED = [
    "__device__ int row(float, int) { return 0; }\n",
    "namespace other { constexpr int warpSize = 8; }\n",
    "namespace other { int cudaEventCreate(int); int __vadd4(int); }\n",
    "namespace other { int __shfl_down_sync(int); }\n",
    "struct Other { int __ldcs(int); void __syncwarp(); };\n",
    "void other(int warpSize, int cudaFuncSetAttribute);\n",
]
VALUES = ["threadIdx.x / 32", "threadIdx.x % warpSize", "threadIdx.x & 31", "v"]
statements = st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=4)


def kernel(body):
    return f"__global__ void k(int* x, int v, unsigned m) {{\n{body}\n}}\n"


def tokens(text):
    return re.sub(r"//[^\n]*|/\*.*?\*/|\s", "", text)


def assert_keeps_comments_and_strings(before, after):
    rest = iter(COMMENT_OR_STRING.findall(after))
    assert [each for each in COMMENT_OR_STRING.findall(before) if each not in rest] == []


@given(statements, st.randoms(use_true_random=False))
def test_layout_and_comments_survive_and_change_nothing(chosen, draw):
    plain = " ".join(chosen)
    # A string's own spaces are no gaps.
    spaced = re.sub(r'(".*?")| ', lambda match: match[1] or draw.choice(GAPS), plain)
    expected, result = (ported(kernel(body).encode("latin-1")) for body in (plain, spaced))
    assert tokens(result) == tokens(expected)
    assert result.count("\n") - spaced.count("\n") == expected.count("\n")
    assert_keeps_comments_and_strings(spaced, result)
    assert ported(result.encode("latin-1"), "k.hip") == result


@given(statements, st.sampled_from(["ifndef __HIPCC__", "ifdef __NVCC__", "ifndef USE_ROCM"]))
def test_nvidias_branch_survives(chosen, test):
    branch = f"#{test}\n{' '.join(chosen)}\n#endif\n"
    assert branch in ported(kernel(branch + STATEMENTS[0]))


@given(statements, st.sampled_from(["  ", "\t"]))
def test_indenting_changes_no_port(chosen, indent):
    text = PRELUDE + kernel("\n".join(chosen))
    indented = "".join(indent + line for line in text.splitlines(keepends=True))
    assert tokens(ported(indented)) == tokens(ported(text))


@given(statements, st.sampled_from(["namespace {", "namespace a::b {", "namespace a\n{"]))
def test_a_namespace_changes_no_port(chosen, opening):
    text = PRELUDE + kernel("\n".join(chosen))
    wrapped = ported(f"{opening}\n{text}}} // end\n").replace(f"{opening}\n", "")
    assert wrapped.removesuffix("} // end\n") == ported(text)


@given(statements, st.sampled_from(UNUSED))
def test_an_unused_overload_or_namesake_changes_no_port(chosen, unused):
    body = kernel("\n".join(chosen))
    assert ported(PRELUDE + unused + body).replace(unused, "") == ported(PRELUDE + body)


@given(statements, st.sampled_from(VALUES), st.sampled_from(["", WIDE]))
def test_splitting_a_declaration_from_its_assignment_changes_no_port(chosen, value, top):
    rest = f"\n{' '.join(chosen)}\nx[n] = __shfl_down_sync(~0u, v, 1);"
    whole = ported(top + kernel(f"unsigned n = {value};{rest}"))
    split = ported(top + kernel(f"unsigned n; n = {value};{rest}"))
    assert split.replace("unsigned n; n =", "unsigned n =") == whole


@settings(max_examples=12)
@given(statements, st.sampled_from(UNUSED))
def test_none_of_those_changes_a_single_source_port(chosen, unused):
    def port(text):
        files = single({"k.cu": text})
        return files["hip_compat.h"], tokens(files["k.cu"])

    rest = "\n".join(["", *chosen, "x[n] = __shfl_down_sync(~0u, v, 1);"])
    text = PRELUDE + kernel(f"unsigned n = threadIdx.x & 31;{rest}")
    header, source = port(text)
    indented = "".join("  " + line for line in text.splitlines(keepends=True))
    assert port(indented) == (header, source)
    split = port(text.replace("unsigned n =", "unsigned n; n ="))
    assert split == (header, source.replace("unsignedn=", "unsignedn;n="))
    wrapped = port(f"namespace a {{\n{text}}}\n")
    assert (wrapped[0], wrapped[1].replace("namespacea{", "")) == (header, source + "}")
    overloaded = port(UNUSED[0] + text)
    assert (overloaded[0], overloaded[1].replace(tokens(UNUSED[0]), "")) == (header, source)
    # A namesake rules a macro out, so the port takes another form. The namesake stays as it is.
    assert single({"k.cu": unused + text})["k.cu"].count(unused) == 1


@given(st.integers(0, 4000), st.integers(1, 40))
def test_a_broken_file_still_settles(start, length):
    text = KERNELS[0].read_text()
    start %= len(text)
    port = port_of({"k.cu": text[:start] + text[start + length : start + 600]})
    assert "unsettled" not in [left.rule for left in port.leftovers]
    assert port_of({"k.hip": port.written["k.hip"]}).written == {}


@pytest.mark.parametrize("file", CASES + KERNELS, ids=lambda file: file.name)
def test_a_real_file_settles_and_keeps_its_text(file):
    text = file.read_text()
    port = port_of({file.name: text})
    ((path, result),) = texts(port).items()
    assert_keeps_comments_and_strings(re.sub(r".*\basm\b.*", "", text), result)
    assert port_of({path: result.encode("latin-1")}).written == {}
    assert "sync-mask-32bit" not in [left.rule for left in port.leftovers]
    windows = ported("\ufeff" + text.replace("\n", "\r\n"), file.name)
    assert windows == "\xef\xbb\xbf" + result.replace("\n", "\r\n")
