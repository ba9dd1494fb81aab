"""What stands in for NVIDIA code that the emulator cannot run, and when it must not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from waveport.cpp.functions import Function
from waveport.emulator.rewrite import has_foreign_assembly
from waveport.emulator.text import Splice, Text, new_body

_GIVES_UP = re.compile(r"trap|assert|abort|printf|throw|no_device_code|\(void\)")
_TOKEN = re.compile(r"\w+|[^\s(){};]")
_WAVE_64 = re.compile(r"\b(?:6[34]|0x3f|0x40)(?:u?l*)\b|amdgcn", re.IGNORECASE)


def borrow(text: Text, fallback_pass: Text) -> Text:
    """A function with PTX gets the body that AMD's branch gives it, if that suits 32 lanes too."""
    offers = defaultdict(list)
    for each in fallback_pass.view.functions:
        offers[_head(each)].append(each)
    edits = []
    for own in text.view.functions:
        if has_foreign_assembly(text, own):
            match offers[_head(own)]:
                case [offered] if _suits(own, offered):
                    edits.append(Splice(*own.body[1:], fallback_pass.flat(*offered.body[1:])))
    return text.edited(edits)


def _head(function: Function) -> str:
    return "".join(function.view.code[function.span.start : function.body.start].split())


def _suits(own: Function, offered: Function) -> bool:
    lost, given = (Counter(_TOKEN.findall(each.text(each.body))) for each in (own, offered))
    gained = " ".join(given - lost)
    return bool(gained) and not (_WAVE_64.search(gained) or _GIVES_UP.search(gained))


def refuse_stubs(older: Text, newer: Text) -> Text:
    """A function that gives up on the older GPU must end the run, and not give a wrong result."""
    edits = []
    in_newer = {key: lines for key, _, lines in _bodies(newer)}
    for key, function, lines in _bodies(older):
        if lines != in_newer.get(key, lines):
            gained = " ".join(lines - in_newer[key])
            if not gained or _GIVES_UP.search(gained):
                why = "code for a newer GPU cannot be emulated"
                edits.append(new_body(function, f"{older.refusal(function.span.start, why)};"))
    return older.edited(edits)


def _bodies(text: Text) -> Iterator[tuple[tuple[Path, int], Function, set[str]]]:
    for function in text.view.functions:
        lines = text.content[function.body.start : function.body.end].split("\n")
        statements = {line.strip() for line in lines if re.match(r"[^#]*?\w", line)}
        yield text.place(function.body.start), function, statements
