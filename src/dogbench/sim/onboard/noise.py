"""Normal draws by the row. A row depends only on the seed, the name and its number."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dogbench.task.draws import stream

_ROWS = 128


class Noise:
    def __init__(self, seed: int, **deviations: ArrayLike) -> None:
        """Each name has its own stream, and a column for each of its standard deviations."""
        self._seed, self._block = seed, -1
        self._deviations = {name: np.atleast_1d(np.array(given, float)) for name, given in deviations.items()}

    def row(self, number: int) -> NDArray[np.float64]:
        block, row = divmod(number, _ROWS)
        if block != self._block:
            self._block = block
            self._rows = np.hstack(
                [
                    stream(self._seed, f"noise of {name}", block).standard_normal((_ROWS, len(spread))) * spread
                    for name, spread in self._deviations.items()
                ]
            )
        found: NDArray[np.float64] = self._rows[row]
        return found


def constants(seed: int, name: str, *deviations: float) -> list[float]:
    """Errors that stay the same for a whole episode."""
    return list((stream(seed, f"bias of {name}").standard_normal(len(deviations)) * deviations).tolist())
