"""A referee's ruling as a ``RuleTrial`` request, and back."""

from typing import Any

from water_delivery.srv import RuleTrial

from dogbench.episode.ruling import Ruling


def to_request(ruling: Ruling, reason: str = "") -> Any:
    return RuleTrial.Request(
        outcomes=ruling.outcomes,
        collisions_are_known=ruling.collisions_n_s is not None,
        collisions_n_s=ruling.collisions_n_s or [],
        falls=-1 if ruling.falls is None else ruling.falls,
        returned=-1 if ruling.returned is None else int(ruling.returned),
        void_reason=ruling.void,
        reason=reason,
    )


def from_request(request: Any) -> Ruling:
    return Ruling(
        outcomes=tuple(request.outcomes),
        collisions_n_s=tuple(request.collisions_n_s) if request.collisions_are_known else None,
        falls=None if request.falls < 0 else request.falls,
        returned=None if request.returned < 0 else bool(request.returned),
        void=request.void_reason,
    )
