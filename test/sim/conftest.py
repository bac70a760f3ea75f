from contextlib import closing

import pytest

from dogbench.sim.bullet import Bullet


@pytest.fixture(scope="module")
def backend():
    with closing(Bullet()) as bullet:
        yield bullet
