"""Annotations of a check run. GitHub appends them, so a repeated write must leave them out."""

from collections.abc import Sequence
from dataclasses import asdict

from waveport.check_state import Annotation, CheckState
from waveport.github.api import Api, Record


class _Standing(Record):
    path: str
    start_line: int
    title: str | None = None


async def annotate(
    api: Api, check_id: int, state: CheckState, wanted: Sequence[Annotation]
) -> None:
    """The check keeps its status. GitHub takes no annotation without a title and a summary."""
    path = f"/check-runs/{check_id}"
    standing = await api.pages(_Standing, f"{path}/annotations")
    there = {(each.path, each.start_line, each.title) for each in standing}
    if missing := [asdict(a) for a in wanted if (a.path, a.start_line, a.title) not in there]:
        output = {"title": state.title, "summary": state.summary, "annotations": missing}
        await api.write(Record, "PATCH", path, output=output)
