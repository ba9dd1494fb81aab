import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.cpp.assembly import asm_statements
from waveport.cpp.text import mask
from waveport.vendors.ptx import Operand, translate

WORDS = [Operand("=r", "d"), Operand("r", "a"), Operand("r", "b")]


def test_a_statement_is_read_with_its_literals_joined_and_its_operands_whole():
    text = 'asm volatile("add.s32 %0,\\n" /* : */ "%1, 1;" : "=r"(y[f(a, b)]) : "r"(c ? a::b : 0));'

    (statement,) = asm_statements(text, mask(text))

    assert (statement.template, text[statement.end :]) == ("add.s32 %0,\n%1, 1;", ";")
    assert statement.operands == (Operand("=r", "y[f(a, b)]"), Operand("r", "c ? a::b : 0"))


def test_one_instruction_becomes_one_assignment():
    assert translate("xor.b32 %0, %1, %2;", WORDS) == "d = (unsigned)((unsigned)a ^ (unsigned)b)"


@pytest.mark.parametrize(
    "template",
    [
        "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 %0, %1, %2;",
        "add.rz.f32 %0, %1, %2;",
        "ld.shared.u32 %0, [%1];",
        "ld.u32 %0, [%1];",
        "addc.u32 %0, %1, %2;",
        "bar.sync 1, 64;",
        "fence.proxy.async;",
        "mov.u32 %0, %%smid;",
        "add.s32 %0, %1, %2; bra done;",
        "v_add_u32 %0, %1, %2",
    ],
)
def test_what_the_table_lacks_is_refused_whole(template):
    assert translate(template, WORDS) is None


PIECES = "add cvt ld mov lop3 .reg .u32 .f32 .pred .lo .cc %0 %1 %9 , ; { } [ ] @ 1".split()  # noqa: SIM905


@given(st.lists(st.sampled_from([*PIECES, " "])))
def test_any_text_gives_a_statement_or_none(pieces):
    translated = translate("".join(pieces), WORDS)
    assert translated is None or translated.count("(") == translated.count(")")
