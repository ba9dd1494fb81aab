"""Each rule's own examples are its first tests."""

import re

import pytest

from tests.rules.scanning import claims, rules_in, with_fix
from tests.toolchain import compile_for_amd, compile_for_nvidia
from waveport.rules.catalogue import RULES
from waveport.vendors.absent import FOR_HALF_ONLY, INTRINSICS
from waveport.vendors.targets import TARGETS

EXAMPLES = [
    pytest.param(rule, example, id=f"{rule.id}-{index}")
    for rule in RULES.values()
    for index, example in enumerate(rule.examples)
]
LOOK_ALIKES = [
    pytest.param(source, id=f"{rule.id}-{index}")
    for rule in RULES.values()
    for index, source in enumerate(rule.quiet)
]


def findings_in(example, source):
    return claims({**example.beside, example.path: source}, targets=(TARGETS[example.target],))


SUGGESTED = [p for p in EXAMPLES if any(f.fix for f in findings_in(p.values[1], p.values[1].fires))]


@pytest.mark.parametrize(("rule", "example"), EXAMPLES)
def test_an_example_fires_its_rule_once_and_is_quiet_when_fixed(rule, example):
    assert [finding.rule for finding in findings_in(example, example.fires)] == [rule.id]
    assert findings_in(example, example.fixed) == []


@pytest.mark.parametrize("source", LOOK_ALIKES)
def test_a_look_alike_is_quiet(source):
    assert rules_in({"kernel.cuh": source}) == []


def test_the_rules_that_offer_a_suggestion():
    assert {param.values[0].id for param in SUGGESTED} == {
        "cuda-api-name",
        "cuda-arch-guard",
        "func-pointer-cast",
        "host-min-max",
        "lane-mask-truncated",
        "lds-bank-conflict",
        "mask-in-maskless-call",
        "missing-intrinsic",
        "reduction-skips-lanes",
        "removed-hip-macro",
        "shuffle-no-width",
        "sync-mask-32bit",
        "unset-shuffle-value",
    }


@pytest.mark.parametrize(("rule", "example"), SUGGESTED)
@pytest.mark.compiler
def test_a_suggestion_gives_the_fixed_form_and_builds_for_both_vendors(rule, example, tmp_path):
    (finding,) = findings_in(example, example.fires)
    fixed = with_fix(example.fires, finding)
    assert fixed == example.fixed

    path = tmp_path / example.path
    path.write_text(fixed)
    assert compile_for_amd(path, flags=["--offload-arch=gfx1100"]) == ""
    if path.suffix == ".hip":  # nvcc gets the same text with the names turned back
        path = path.with_suffix(".cu")
        path.write_text(fixed.replace("hip/hip_", "cuda_").replace("hip", "cuda"))
    assert compile_for_nvidia(path) == ""


@pytest.mark.parametrize(
    "rule_id",
    [
        "sync-mask-32bit",
        "warp-size-not-constant",
        "inline-ptx",
        "dynamic-parallelism",
        "texture-unsupported",
        "unsupported-api",
        "cuda-api-name",
        "func-pointer-cast",
        "vector-operator-clash",
    ],
)
@pytest.mark.compiler
def test_what_is_said_not_to_build_does_not_build(rule_id, tmp_path):
    example = RULES[rule_id].examples[0]
    path = tmp_path / example.path
    path.write_text(example.fires)
    errors = compile_for_amd(path)
    said = re.findall("error: (.*)", errors)
    assert any(re.search(RULES[rule_id].compiler_says, message) for message in said)
    assert "file not found" not in errors


@pytest.mark.compiler
def test_hip_lacks_the_missing_intrinsics(tmp_path):
    path = tmp_path / "kernel.cu"
    headers = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
    path.write_text(headers + "".join(f"using ::{name};\n" for name in INTRINSICS))
    errors = compile_for_amd(path, flags=["-ferror-limit=0", "-fno-spell-checking"])
    assert {
        name for name in INTRINSICS if f"no member named '{name}'" not in errors
    } == FOR_HALF_ONLY
