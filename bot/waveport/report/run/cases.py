"""What is said of a kernel check's cases, as plain text, with nothing said twice."""

from dataclasses import dataclass
from itertools import groupby

from waveport.results import CaseResult, Entry, Reproduced, Status

_NOWHERE = {"wave": None, "target": None}


@dataclass(frozen=True)
class Row:
    """A case at the widths at which it had one outcome."""

    name: str
    waves: str  # "32 and 64"; empty on a GPU
    status: Status
    reason: str  # empty where the entry, or a reproduced finding, gives it
    wrong_values: list[str]

    @property
    def label(self) -> str:
        return f"{self.name} at wave {self.waves}" if self.waves else self.name


def rows_of(entry: Entry) -> list[Row]:
    """None where every case ended as the entry says."""
    said = {entry.reason, *(found.evidence for found in entry.reproduced)}
    rows = []
    for case, alike in groupby(entry.cases, lambda each: each.model_copy(update=_NOWHERE)):
        waves = " and ".join(_wave(each, entry) for each in alike if each.wave)
        first = entry.reproduced and case.name == entry.reproduced[0].case
        repeated = case.reason == entry.reason or (first and case.reason in said)
        rows.append(Row(case.name, waves, case.status, case.reason * (not repeated), _values(case)))
    adds = any(row.reason or row.wrong_values or row.status is not entry.status for row in rows)
    return rows if adds else []


def _wave(case: CaseResult, entry: Entry) -> str:
    """With the target, where the width alone does not tell it."""
    is_shared = any(each.wave == case.wave and each.target != case.target for each in entry.cases)
    return f"{case.wave} ({case.target})" if is_shared and case.target else str(case.wave)


def reproductions(entry: Entry) -> list[tuple[Reproduced, str]]:
    """Each finding with its evidence, which those that share it give once."""
    return [
        (found, "" if index else _evidence(found))
        for _, sharing in groupby(entry.reproduced, lambda each: (each.case, each.evidence))
        for index, found in enumerate(sharing)
    ]


def _evidence(found: Reproduced) -> str:
    return f"At wave 64, for {found.case}: {found.evidence}"


def _values(case: CaseResult) -> list[str]:
    return [
        f"{mismatch.output}[{', '.join(map(str, each.index))}]:"
        f" got {each.got}, expected {each.expected}"
        for mismatch in case.mismatches
        for each in mismatch.examples
    ]
