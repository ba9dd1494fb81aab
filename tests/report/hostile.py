"""Hostile text, and what cmark-gfm, the renderer that GitHub uses, makes of a body."""

import re
from dataclasses import fields, is_dataclass
from enum import Enum
from html.parser import HTMLParser
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from cmarkgfm import Options, github_flavored_markdown_to_html
from hypothesis import strategies as st
from pydantic import BaseModel

OUR_LINKS = "https://github.example/"
PIECES = (
    *("`", "```", "`" * 81, f"\n{'`' * 256}\n", "~~~", "\\", "|", "\n", "\r", "\n\n", "\t", "    "),
    *("*", "**", "_", "__shfl__", "~~", "$", " ", "a", "1. ", "12) ", "- ", "# ", "> ", "---", "="),
    *("@octocat", "@", "#666", "GH-1", ":tada:", "/port", "[^1]", "[", "](", "!", "[x]: /e", "é"),
    *("![x](https://e.example/i)", "www.e.example", "www", "a@e.example", "a@-e.example"),
    *("<img src=x>", "</details>", "<!--", "-->", "<!-- waveport:summary v1 -->", "&#64;me"),
    *("\n```suggestion\n", "\n::error::x", "##[error]x", "#\u034f#[error]x", "%0A::error::x"),
    *("\x1b[2J", "\u202e", "\u2028", "\x85", "\U000e0041"),
)
EVERYTHING = " ".join(PIECES)
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)

_INLINE = {"a", "code", "strong", "em", "sub"}
_BLOCKS = {"p", "h3", "h4", "ul", "li", "pre", "blockquote", "details", "summary"}
_BLOCKS |= {"table", "thead", "tbody", "tr", "th", "td"}
# GitHub finds these in the rendered text, outside code.
_NOTIFIES = re.compile(r"@[a-z]|#666|\bGH-\d|:tada:")
_HIDES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\u2028\U000e0041]")


class Rendered(HTMLParser):
    """Raises if the body holds markup that waveport never writes."""

    def __init__(self, markdown):
        super().__init__()
        self.blocks, self.markers, self.fences = [], [], []
        self._in_code = False
        assert len(markdown.encode()) <= 65_535
        self.feed(github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))
        assert markdown.count("<!--") == len(self.markers)  # not even in code

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag in _INLINE | _BLOCKS
        assert attributes.pop("href", OUR_LINKS).startswith(OUR_LINKS)
        if tag == "pre":
            self.fences.append(attributes.pop("lang", ""))
        assert not attributes
        self._in_code |= tag == "code"
        self.blocks += [tag] * (tag in _BLOCKS)

    def handle_endtag(self, tag):
        self._in_code &= tag != "code"
        self.blocks += [f"/{tag}"] * (tag in _BLOCKS)

    def handle_data(self, data):
        assert self._in_code or not (_NOTIFIES.search(data) or _HIDES.search(data)), data

    def handle_comment(self, data):
        self.markers.append(data.split()[0])


def assert_same_shape(markdown_of, untrusted):
    """With `untrusted` it has the very paragraphs, cells and markers that it has with a word."""
    shown = Rendered(markdown_of(untrusted))
    plain = Rendered(markdown_of("word\nword" if "\n" in untrusted else "word"))
    if len(untrusted.strip(" \t\r\n\x85\u2028`")) and len(untrusted) < 1000:
        assert (shown.blocks, shown.markers) == (plain.blocks, plain.markers)
    assert ("suggestion" in shown.fences) <= ("suggestion" in plain.fences)


def workflow_commands(log):
    """The names of those that a runner would obey, in either of its two forms."""
    ascii_log = log.replace("│", "|").encode("ascii", "ignore").decode()
    found = (re.search(r"^\s*::([\w-]+)|##\[", line) for line in re.split("[\r\n]", ascii_log))
    return [match[1] or match[0] for match in found if match]


def filled(kind, text, random):
    """A value of that type with `text` in every string, so that a new field is covered too."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return filled(arguments[0], text, random)
    if origin in (Union, UnionType):
        return filled(arguments[0] if random.random() < 0.8 else arguments[-1], text, random)
    if origin is Literal:
        return random.choice(arguments)
    if arguments and isinstance(arguments[0], str):  # a type that holds others of its kind
        return ()
    if origin is tuple and ... not in arguments:
        return tuple(filled(each, text, random) for each in arguments)
    if origin is not None:
        return tuple(filled(arguments[0], text, random) for _ in range(random.choice((0, 1, 1, 2))))
    if issubclass(kind, BaseModel):
        types = {name: field.annotation for name, field in kind.model_fields.items()}
        return kind(**{name: filled(each, text, random) for name, each in types.items()})
    if is_dataclass(kind):
        return kind(**{field.name: filled(field.type, text, random) for field in fields(kind)})
    if issubclass(kind, Enum):
        return random.choice(list(kind))
    if issubclass(kind, Exception):
        return kind(text)
    said = random.choice((text, text, f"x{text}"))
    values = {str: said, bytes: said.encode(), bool: random.random() < 0.5, NoneType: None}
    return (values | {int: 2, float: 0.5})[kind]
