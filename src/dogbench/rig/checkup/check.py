"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Check:
    """``advice`` says what to do, and is empty if all is well."""

    name: str
    verdict: Verdict
    finding: str
    advice: str = ""


def graded(name: str, finding: str, advice: str, *, fails: bool = False, warns: bool = False) -> Check:
    if not (fails or warns):
        return Check(name, "ok", finding)
    return Check(name, "failed" if fails else "warning", finding, advice)
