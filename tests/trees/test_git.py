import os

import pytest

from tests.review.checkout import Checkout, write
from waveport.findings import Skipped
from waveport.trees.change import ChangedFile
from waveport.trees.git import GitError, Repository, working_tree
from waveport.trees.links import aliases
from waveport.trees.tree import MAX_FILE_BYTES, TOO_LARGE

LONG = "".join(f"line {number}\n" for number in range(30))


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_a_working_change_holds_every_kind_of_file(checkout):
    files = {"same.cu": "s\n", "edit.cu": "a\n", "gone.cu": "g\n", "old.cu": LONG, "link.cu": "l\n"}
    checkout.commit({**files, ".gitignore": "ignored.cu\n", "forgotten.cu": "f\n"})
    checkout.git("mv", "old.cu", "new.cu")
    checkout.git("rm", "-q", "--cached", "forgotten.cu")
    write(checkout.root, {"edit.cu": "b\n", "gone.cu": None, "link.cu": None, "same.cu": "s\n"})
    write(checkout.root, {"untracked.cu": "u\n", "ignored.cu": "i\n"})
    (checkout.root / "link.cu").symlink_to("same.cu")
    assert set(Repository(checkout.root).working_change("main").files) == {
        ChangedFile("edit.cu", "edit.cu", "@@ -1 +1 @@\n-a\n+b\n"),
        ChangedFile("gone.cu", None),
        ChangedFile("link.cu", None),
        ChangedFile("old.cu", "new.cu"),
        ChangedFile("forgotten.cu", "forgotten.cu"),
        ChangedFile(None, "untracked.cu"),
    }


def test_odd_names_and_a_users_git_settings_do_not_confuse_the_patches(checkout):
    names = ["a b/c.cu", 'q"\\.cu', "new\nline.cu", "-x.cu", "é.cu", os.fsdecode(b"caf\xe9.cu")]
    checkout.commit(dict.fromkeys(names, "diff --git a/x b/x\n\n"))
    for setting in ("diff.noprefix", "color.ui", "diff.suppressBlankEmpty"):
        checkout.git("config", setting, "always" if setting == "color.ui" else "true")
    write(checkout.root, {name: f"diff --git a/x b/x\n\n{n}\n" for n, name in enumerate(names)})
    change = Repository(checkout.root).working_change("HEAD")
    assert {file.head_path: file.patch for file in change.files} == {
        name: f"@@ -1,2 +1,3 @@\n diff --git a/x b/x\n \n+{n}\n" for n, name in enumerate(names)
    }
    assert change.base.read(names) == dict.fromkeys(names, b"diff --git a/x b/x\n\n")


def test_what_the_base_branch_did_later_is_no_part_of_the_change(checkout):
    checkout.commit({"a.cu": "a\n"})
    checkout.git("branch", "topic")
    checkout.commit({"later.cu": "l\n"})
    checkout.git("switch", "-q", "topic")
    checkout.commit({"b.cu": "b\n"})
    assert Repository(checkout.root).working_change("main").files == (ChangedFile(None, "b.cu"),)


def test_a_commit_reads_like_any_tree(checkout):
    sha = checkout.commit(
        {"a": b"\0\n", "empty": "", "huge": b" " * (MAX_FILE_BYTES + 1), "z": "z"}
    )
    assert Repository(checkout.root).tree(sha).read(["a", "empty", "huge", "gone", "z"]) == {
        "a": b"\0\n",
        "empty": b"",
        "huge": Skipped("huge", TOO_LARGE),
        "gone": Skipped("gone", "no such file"),
        "z": b"z",
    }


@pytest.mark.parametrize("ref", ["nope", "--all", ""])
def test_an_unknown_ref_is_named(checkout, ref):
    checkout.commit({})
    with pytest.raises(GitError, match=f"^{ref} is not a branch, tag or commit"):
        Repository(checkout.root).merge_base(ref)


def test_history_leaves_out_the_cut_end_of_a_shallow_clone(checkout, tmp_path_factory):
    for subject in "abc":
        checkout.commit({subject: subject}, subject)
    assert [commit.subject for commit in Repository(checkout.root).history(9)] == ["c", "b", "a"]
    clone = tmp_path_factory.mktemp("clone")
    checkout.git("clone", "-q", "--depth=2", checkout.root.as_uri(), clone)
    assert [commit.subject for commit in Repository(clone).history(9)] == ["c"]


def test_the_files_of_a_nested_repository_are_working_files(checkout):
    checkout.commit({"own.cu": "o\n"})
    (checkout.root / "vendor").mkdir()
    Checkout(checkout.root / "vendor").commit({"theirs.cu": "t\n"})
    assert sorted(Repository(checkout.root).working_files()) == ["own.cu", "vendor/theirs.cu"]


def test_a_commit_and_a_folder_agree_on_what_links_lead_to(checkout):
    write(checkout.root, {"src/w.h": "w\n"})
    links = {"w.h": "src/w.h", "inc": "src", "far.h": "inc/w.h", "loop": "loop", "out.h": "../w.h"}
    for name, target in (links | {"root": "/"}).items():
        (checkout.root / name).symlink_to(target)
    trees = Repository(checkout.root).tree(checkout.commit({})), working_tree(checkout.root)[0]

    for tree in trees:
        assert list(tree.paths()) == ["src/w.h"]
        assert aliases(tree) == dict.fromkeys(["w.h", "inc/w.h", "far.h"], "src/w.h")


def test_subjects_ignore_gits_output_encoding(checkout):
    checkout.commit({}, "Größe")
    checkout.git("config", "i18n.logOutputEncoding", "UTF-16")
    assert [commit.subject for commit in Repository(checkout.root).history(1)] == ["Größe"]
