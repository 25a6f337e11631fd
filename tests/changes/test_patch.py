import pytest

from skillmerge.changes import Change, ChangeSet, patch_hash, render_patch
from skillmerge.model import Blob


def patch_of(*changes, carried=()):
    return render_patch(ChangeSet(changes, carried)).decode()


def test_a_move_is_a_rename_with_no_text():
    assert patch_of(Change("x/SKILL.md", "m/x/GUIDE.md", Blob(b"a\n"), Blob(b"a\n"))) == (
        "diff --git a/x/SKILL.md b/m/x/GUIDE.md\n"
        "similarity index 100%\n"
        "rename from x/SKILL.md\n"
        "rename to m/x/GUIDE.md\n"
    )


def test_a_move_from_a_path_that_is_refilled_is_a_copy_and_an_edit():
    patch = patch_of(
        Change("x/SKILL.md", "x/case/GUIDE.md", Blob(b"old\n"), Blob(b"old\n")),
        Change(None, "x/SKILL.md", None, Blob(b"new\n")),
    )
    assert "copy from x/SKILL.md\ncopy to x/case/GUIDE.md\n" in patch
    assert "--- a/x/SKILL.md\n+++ b/x/SKILL.md\n@@ -1 +1 @@\n-old\n+new\n" in patch


def test_what_is_carried_never_appears():
    assert patch_of(carried=(("x/.env", "m/x/.env"),)) == ""


@pytest.mark.parametrize("distinct", [3, 20_000])
def test_a_long_file_shows_only_the_lines_that_change(distinct):
    old = [b"line %d\n" % (number % distinct) for number in range(20_000)]
    new = [*old[:10], b"first\n", *old[11:19_000], b"second\n", *old[19_000:]]
    patch = patch_of(Change("index", "index", Blob(b"".join(old)), Blob(b"".join(new))))
    changed = [line for line in patch.splitlines()[4:] if line[0] in "+-"]
    assert changed == [f"-line {10 % distinct}", "+first", "+second"]


def test_the_hash_is_short_and_follows_the_patch():
    assert patch_hash(b"one") == "7692c3ad3540" != patch_hash(b"two")
