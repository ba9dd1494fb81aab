"""How a file is laid out, commented, named and saved never changes the findings."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.labelled import CASES, sources
from tests.rules.scanning import claims, scan_of
from tests.rules.transformations import TRANSFORMATIONS
from waveport.findings import apply_edits
from waveport.project.files import may_be_gpu_file
from waveport.scan import SCANNER_FAULT

cases = st.sampled_from(CASES).map(sources)
many = settings(max_examples=150)
LOCAL = re.compile(r"^ .*?\b(?:int|float|unsigned|bool|auto)\s+([a-z]\w*)\s*=", re.MULTILINE)
NOT_ONLY_CODE = re.compile(r"^\s*#|//|/\*")
TOKEN = re.compile(r'"[^"\n]*"|\w+|<<<|>>>|\S')


def summary(files, lines=True):
    return sorted((f.rule, f.severity, f.at.line if lines else 0) for f in claims(files))


def each_code_line(files, change):
    def changed(line):
        return line if NOT_ONLY_CODE.search(line) else change(line)

    lines = {name: re.split(r"(?<!\\)\n", text) for name, text in files.items()}
    return {
        name: "\n".join(map(changed, lines[name])) if may_be_gpu_file(name) else text
        for name, text in files.items()
    }


@many
@given(cases, st.booleans(), st.booleans(), st.booleans())
def test_line_ends_marks_tabs_and_encodings_change_nothing(files, crlf, bom, latin):
    def saved(text):
        text = text.replace("  ", "\t") + ("// Größe" if latin else "")
        body = (text.replace("\n", "\r\n") if crlf else text).encode("latin-1")
        return b"\xef\xbb\xbf" + body if bom else body

    assert summary({name: saved(text) for name, text in files.items()}) == summary(files)


@many
@given(cases, st.sampled_from(["/* warpSize } */", '/* asm("ld.global.f32") */', "/* ' \" */"]))
def test_comments_change_nothing(files, comment):
    commented = each_code_line(files, lambda line: line.replace(", ", f", {comment} ") + comment)
    assert summary(commented) == summary(files)


@many
@given(cases, st.randoms(use_true_random=False))
def test_reformatting_changes_nothing(files, random):
    def reflowed(line):
        if '"' in line:
            return line
        spaced = re.sub(" ", lambda _: random.choice([" ", "  ", "\n", "\n\t"]), line)
        return re.sub(r"[(\[,;{]", lambda m: m[0] + random.choice(["", " ", "\n"]), spaced)

    assert summary(each_code_line(files, reflowed), lines=False) == summary(files, lines=False)


@many
@given(cases, st.sampled_from(["v{}", "the_{}_thing", "tmp{}X"]))
def test_renaming_locals_changes_nothing(files, pattern):
    def renamed(text):
        for index, name in enumerate(sorted(set(LOCAL.findall(text)))):
            text = re.sub(rf"(?<![\w.]){name}\b(?!\.h)", pattern.format(index), text)
        return text

    assert summary({name: renamed(text) for name, text in files.items()}) == summary(files)


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_a_rewrite_that_keeps_the_meaning_changes_nothing(name):
    def rewritten(files):
        return {p: TRANSFORMATIONS[name](t) if may_be_gpu_file(p) else t for p, t in files.items()}

    pairs = {case.name: (sources(case), rewritten(sources(case))) for case in CASES}
    changed = {case: pair for case, pair in pairs.items() if pair[0] != pair[1]}
    assert len(changed) > 30
    assert [case for case, (a, b) in changed.items() if summary(a) != summary(b)] == []


@many
@given(cases, st.data())
def test_damaged_code_is_scanned_or_skipped_and_its_findings_stay_in_the_file(files, data):
    name = data.draw(st.sampled_from(sorted(files)))
    text = files[name]
    for _ in range(data.draw(st.integers(1, 4))):
        token = data.draw(st.sampled_from(list(TOKEN.finditer(text))))
        other = data.draw(st.sampled_from(["", "(", ")", "{", "}", ";", "<", "[", "#", "\\", '"']))
        text = text[: token.start()] + other + text[token.end() :]
    files = {**files, name: text}

    result = scan_of(files)
    assert not [skipped for skipped in result.skipped if SCANNER_FAULT in skipped.reason]
    for finding in result.findings:
        content = files[finding.at.path]
        assert 1 <= finding.at.line <= finding.at.end_line <= content.count("\n") + 1
        assert apply_edits(content.encode(), finding.fix).count(b"\n") <= content.count("\n")
