import json

KERNEL = "__global__ void k() {}\n"
FILES = {
    "CMakeLists.txt": "add_library(a a.cu)\nif(NOT USE_ROCM)\n  add_library(b nv/b.cu)\nendif()\n",
    "a.cu": KERNEL,
    "nv/b.cu": KERNEL,
    "c.cpp": KERNEL,
    "host.cpp": "int f();\n",
}


def test_each_source_has_its_answer_and_the_line_that_decided(waveport):
    outcome = waveport("sources", files=FILES)

    assert outcome.out.splitlines() == [
        "yes     a.cu: CMakeLists.txt builds it for AMD (CMakeLists.txt:1)",
        "unknown c.cpp: nothing says that it is for NVIDIA alone",
        "no      nv/b.cu: CMakeLists.txt builds it for CUDA only (CMakeLists.txt:2)",
    ]
    assert outcome.status == 0


def test_include_overrides_the_build(waveport):
    files = FILES | {"waveport.toml": '\ninclude = ["nv/**"]\n'}

    assert json.loads(waveport("sources", "nv", "--format", "json", files=files).out) == {
        "version": 1,
        "sources": [
            {
                "path": "nv/b.cu",
                "built_for_amd": "yes",
                "reason": "`include` in waveport.toml names it",
                "decided_at": {"path": "waveport.toml", "line": 2},
            }
        ],
    }


def test_init_proposes_what_amd_does_not_build(waveport, tmp_path):
    waveport("init", files=FILES)

    assert '# "nv/b.cu",' in (tmp_path / "waveport.toml").read_text()
