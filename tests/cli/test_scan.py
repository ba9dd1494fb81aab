import json
import os
import subprocess
import sys

import pytest

from tests.review.changes import MASKED_SHUFFLE, SHUFFLE, kernel
from tests.review.checkout import write
from waveport.cli.batches import BATCH_FILES

BUGGY = kernel("pair_sum", SHUFFLE)
USES_HEADER = '#include "gpu/mask.h"\n' + kernel("k", MASKED_SHUFFLE)
MASK = "#define FULL_MASK 0xffffffff\n"
JSON = "--format", "json"


def test_json_holds_the_public_names(waveport):
    files = {"k.cu": USES_HEADER, "include/gpu/mask.h": MASK, "junk.cu": b"\0"}
    outcome = waveport("scan", "./", *JSON, files=files)
    document = json.loads(outcome.out)
    (finding,) = document["findings"]
    assert (outcome.status, outcome.err, document["version"]) == (1, "", 1)
    assert (
        finding.items()
        >= {"path": "k.cu", "line": 4, "end_line": 4, "rule": "sync-mask-32bit"}.items()
    )
    assert (finding["severity"], "FULL_MASK" in finding["message"]) == ("critical", True)
    assert ("include/gpu/mask.h", 1) in [(at["path"], at["line"]) for at in finding["related"]]
    assert [each["path"] for each in document["skipped"]] == ["junk.cu"]


@pytest.mark.parametrize(
    ("format", "mark"),
    [("text", "--> k.cu:3:"), ("github", "::error file=k.cu,line=3,"), ("sarif", '"startLine": 3')],
)
def test_each_format_goes_to_standard_output(waveport, format, mark):
    outcome = waveport("scan", "--format", format, files={"k.cu": BUGGY})
    assert (outcome.status, mark in outcome.out) == (1, True)


def test_the_status_follows_fail_on(waveport):
    files = {"k.cu": BUGGY, "waveport.toml": "rules.sync-mask-32bit = 'medium'"}
    assert waveport("scan", files=files).status == 0
    assert waveport("scan", "--fail-on", "medium").status == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", "missing.cu"], "missing.cu: No such file"),
        (["scan", "--format", "xml"], "xml"),
        (["scan", "--fail-on", "bad"], "bad"),
        (["scan", "--jobs", "0"], "jobs"),
        (["scan", "--base", "main"], "--base needs a git repository"),
        (["scna"], "scna"),
    ],
)
def test_bad_usage_is_status_2_on_standard_error(waveport, arguments, message):
    outcome = waveport(*arguments)
    assert (outcome.status, outcome.out, message in outcome.err) == (2, "", True)


def test_a_broken_configuration_is_named_with_its_key(waveport):
    outcome = waveport("scan", files={"waveport.toml": "rules.nope = 'off'"})
    assert (outcome.status, outcome.err) == (
        2,
        "waveport: waveport.toml: rules.nope: unknown rule\n",
    )
    nearer = waveport("scan", "lib", files={"lib/waveport.toml": "rocm = 7"})
    assert nearer.err.startswith("waveport: lib/waveport.toml: rocm: ")


def test_a_named_file_is_always_scanned(waveport):
    files = {"k.txt": BUGGY, "vendor/k.cu": BUGGY, "waveport.toml": "exclude = ['vendor/**']"}
    assert waveport("scan", *JSON, files=files).places == []
    assert waveport("scan", "k.txt", "vendor/k.cu", *JSON).places == [
        ("k.txt", 3),
        ("vendor/k.cu", 3),
    ]


def test_the_nearest_configuration_applies_from_its_own_folder(waveport, monkeypatch):
    files = {"waveport.toml": "rules.sync-mask-32bit = 'off'", "a/k.cu": BUGGY}
    files |= {
        "b/waveport.toml": "exclude = ['src/old/**']",
        "b/src/k.cu": BUGGY,
        "b/src/old/k.cu": BUGGY,
    }
    assert waveport("scan", "a", "b/src", "b/src", *JSON, files=files).places == [("b/src/k.cu", 3)]
    monkeypatch.chdir("b/src")
    assert waveport("scan", *JSON).places == [("k.cu", 3)]


@pytest.mark.parametrize("has_git", [True, False])
def test_includes_come_from_the_whole_repository(waveport, checkout, monkeypatch, has_git):
    write(checkout.root, {"src/k.cu": USES_HEADER, "include/gpu/mask.h": MASK, "other.cu": BUGGY})
    monkeypatch.chdir("src")
    if not has_git:
        monkeypatch.setenv("PATH", "")
    (finding,) = json.loads(waveport("scan", *JSON).out)["findings"]
    assert (finding["path"], finding["related"][0]["path"]) == ("k.cu", "../include/gpu/mask.h")


def test_a_relative_include_is_followed_out_of_the_working_directory(
    waveport, tmp_path, monkeypatch
):
    write(tmp_path, {"src/k.cu": USES_HEADER.replace("gpu/", "../gpu/"), "gpu/mask.h": MASK})
    monkeypatch.chdir("src")
    assert waveport("scan", *JSON).places == [("k.cu", 4)]


def test_an_ignored_folder_is_scanned_only_when_named(waveport, checkout):
    assert (
        waveport("scan", *JSON, files={".gitignore": "build\n", "build/k.cu": BUGGY}).places == []
    )
    assert waveport("scan", "build", *JSON).places == [("build/k.cu", 3)]


def test_a_path_outside_the_working_directory_is_shown_from_it(waveport, tmp_path, monkeypatch):
    write(tmp_path, {"here/notes.txt": "", "there/k.cu": BUGGY})
    monkeypatch.chdir("here")
    assert waveport("scan", tmp_path / "there", *JSON).places == [("../there/k.cu", 3)]


def test_a_link_is_followed_only_when_named(waveport, tmp_path):
    (tmp_path / "link.cu").symlink_to("k.cu")
    assert waveport("scan", *JSON, files={"k.cu": BUGGY}).places == [("k.cu", 3)]
    assert waveport("scan", "link.cu", *JSON).places == [("link.cu", 3)]


def test_odd_file_names_survive_every_format(waveport):
    names = sorted(["a b.CU", "new\nline.cu", "[x].cu", os.fsdecode(b"caf\xe9.cu")])
    outcome = waveport("scan", *JSON, files=dict.fromkeys(names, BUGGY))
    assert outcome.places == [(name, 3) for name in names]
    for format in ("text", "sarif", "github"):
        assert waveport("scan", "--format", format).status == 1


def run_python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)


def test_several_processes_give_what_one_gives(tmp_path):
    files = {f"k{n}.cu": USES_HEADER for n in range(2 * BATCH_FILES + 1)}
    write(tmp_path, {**files, "gpu/mask.h": MASK, "junk.cu": b"\0"})
    one, three = (run_python(tmp_path, "-m", "waveport", "scan", *JSON, "--jobs", n) for n in "13")
    (finding,) = json.loads(one.stdout)["findings"]
    assert {at["path"] for at in finding["related"]} == files.keys()
    assert (three.stdout, three.stderr) == (one.stdout, "")


def test_a_large_tree_shows_progress_on_a_terminal_only(waveport, monkeypatch):
    assert waveport("scan", *JSON, files={f"k{n}.cu": "" for n in range(100)}).err == ""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    outcome = waveport("scan", *JSON)
    assert (outcome.places, "Scanning" in outcome.err) == ([], True)


def test_a_scan_imports_none_of_the_heavy_libraries(tmp_path):
    write(tmp_path, {"k.cu": BUGGY})
    done = run_python(tmp_path, "-X", "importtime", "-m", "waveport", "scan", *JSON)
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert (done.returncode, "cyclopts" in imported) == (1, True)
    assert not imported & {"dbos", "githubkit", "httpx", "litestar", "openai", "pydantic", "rich"}
