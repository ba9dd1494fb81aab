from difflib import unified_diff

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.trees.diff import MAX_COMPARED_LINES, compare_blobs, parse_patch

files = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- x\n", "++ y\n", "\f\n", "@@\n"]))


def assert_describes(diff, old, new):
    kept = {n: diff.base_line(n) for n in range(1, len(new) + 1) if n not in diff.added}
    assert all(new[head - 1] == old[base - 1] for head, base in kept.items())
    assert sorted([*kept.values(), *diff.removed]) == list(range(1, len(old) + 1))
    assert all(diff.in_one_hunk(line, line) for line in diff.added)


@given(files, files, st.sampled_from([0, 3]))
def test_a_patch_maps_every_untouched_line(old, new, context):
    patch = "".join(list(unified_diff(old, new, n=context))[2:])
    if old != new:
        assert_describes(parse_patch(patch), old, new)


@given(files, files)
def test_so_does_comparing_the_blobs(old, new):
    assert_describes(compare_blobs("".join(old).encode(), "".join(new).encode()), old, new)


def test_a_missing_last_newline_is_no_line():
    diff = parse_patch("@@ -1 +1,2 @@\n-a\n\\ No newline at end of file\n+a\r\n+b")
    assert (list(diff.added), list(diff.removed), len(diff.blocks)) == ([1, 2], [1], 1)


@pytest.mark.parametrize("patch", ["@@ -1,5 +1,5 @@\n a\n", "Binary files differ"])
def test_a_cut_or_empty_patch_is_refused(patch):
    assert parse_patch(patch) is None


def test_a_deletion_touches_only_the_function_around_it():
    diff = compare_blobs(b"f{\nx\n}\ngone\ng{\n}\n", b"f{\n}\ng{\n}\n")
    assert (diff.touches(1, 2), diff.touches(3, 4)) == (True, False)


def test_a_stretch_too_long_to_compare_counts_as_rewritten():
    middle = b"x\n" * MAX_COMPARED_LINES
    diff = compare_blobs(b"top\na\n" + middle + b"a\nend\n", b"top\nb\n" + middle + b"b\nend\n")
    assert [block.head for block in diff.blocks] == [range(2, MAX_COMPARED_LINES + 4)]
