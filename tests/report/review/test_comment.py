from dataclasses import replace

from inline_snapshot import snapshot
from markdown_it import MarkdownIt

from waveport.findings import Finding, Location, Severity
from waveport.report.review.comment import comment_body, fingerprint_in, review_body
from waveport.review.causes import NewFinding
from waveport.review.comments import PlannedComment
from waveport.review.fingerprint import Fingerprint
from waveport.review.suggestion import Suggestion

IDENTITY = Fingerprint("0" * 8, "1" * 12, "2" * 12)
STORE = Location("k.cu", 7, 3, 7, 11, "  unsigned votes = __ballot(p);")
FINDING = Finding(
    "lane-mask-truncated",
    Severity.CRITICAL,
    "Wrong result on MI300X: this mask loses lanes 32–63",
    "`__ballot` returns 64 bits there, and `votes` keeps 32.",
    "Keep it in 64 bits.",
    STORE,
    "votes",
    repeats=(replace(STORE, line=20),),
)
WIDENED = Suggestion("k.cu", 7, (STORE.text.encode(),), (b"  auto votes = __ballot(p);",))


def comment(finding=FINDING, anchor=STORE, **fix):
    return PlannedComment(NewFinding(finding, anchor, IDENTITY), "k.cu", 7, **fix)


def fences(body):
    return [(t.info, t.content) for t in MarkdownIt().parse(body) if t.type == "fence"]


def test_a_comment_gives_the_consequence_the_reason_and_the_fix():
    assert comment_body(comment(suggestion=WIDENED)) == snapshot("""\
<!-- waveport:finding v1 00000000.111111111111.222222222222 -->
**Wrong result on MI300X: this mask loses lanes 32–63**
`__ballot` returns 64 bits there, and `votes` keeps 32. Also at line 20.

**Fix:** Keep it in 64 bits.

```suggestion
  auto votes = __ballot(p);
```

<details><summary>Why</summary>

Ballots, `__activemask` and `__match_*` return 64 bits on AMD. A 32-bit variable, `__popc` or `__clz` silently drops the upper half, even with `-Wall -Wextra`, and `1u << lane` overflows from lane 32 on. Code that works in groups of 32 must first shift its own half down.

</details>

<sub>lane-mask-truncated · critical · silence with `// waveport: ignore[lane-mask-truncated]`</sub>\
""")  # noqa: E501
    assert review_body([comment()]) == "1 new finding (critical)."


def test_a_comment_on_the_cause_says_where_it_shows():
    cause = replace(STORE, path="mask.h", line=1)
    body = comment_body(comment(replace(FINDING, causes=(cause,)), cause))
    assert "It shows at `k.cu:7` and `k.cu:20`." in body


def test_other_places_are_in_order_and_say_what_stands_there():
    def at(line, label="", path="k.cu"):
        return replace(STORE, path=path, line=line, label=label)

    causes = at(28, "groups of 32"), at(22, "defined here", "a.h"), at(39, "used"), at(36, "used")
    finding = replace(FINDING, causes=causes, repeats=(at(336), at(285), at(335)))
    assert (
        "See line 28 (groups of 32); lines 36 and 39 (used); `a.h:22` (defined here). "
        "Also at lines 285, 335 and 336."
    ) in comment_body(comment(finding))


def test_a_label_that_the_message_has_given_is_not_repeated():
    causes = (replace(STORE, line=3, label="64 bits"),)
    assert "keeps 32. See line 3. Also" in comment_body(comment(replace(FINDING, causes=causes)))


def test_a_fix_that_is_no_suggestion_is_a_diff():
    assert fences(comment_body(comment(patch=(WIDENED,)))) == [
        ("diff", "@@ k.cu:7 @@\n-  unsigned votes = __ballot(p);\n+  auto votes = __ballot(p);\n")
    ]


def test_a_suggestion_holds_the_code_exactly():
    lines = replace(WIDENED, after=(b"/*", b"```", b"*/\t@x"))
    assert fences(comment_body(comment(suggestion=lines))) == [("suggestion", "/*\n```\n*/\t@x\n")]


def test_only_a_marker_at_the_start_counts():
    body = comment_body(comment())
    assert fingerprint_in(body) == fingerprint_in(body.replace("\n", "\r\n")) == str(IDENTITY)
    assert fingerprint_in(f"> {body}") is None


def test_the_users_names_cannot_forge_a_marker_or_a_suggestion():
    words = "`x` <!-- waveport:summary v1 -->\n```suggestion\nrm\n```" + "é" * 100_000
    body = comment_body(comment(replace(FINDING, title=words, message=words, hint=words)))
    assert (body.count("<!--"), fences(body)) == (1, [])
    assert body.endswith("</sub>")
