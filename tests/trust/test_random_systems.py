import pytest
from random_systems import check

# They have tiny forces, go on just after an event, or have beams in space whose sections have no inertia.
DELICATE = 235, 330, 333, 388, 430, 488, 489, 1194, 1978
# A drum on a beam, a mass that crosses a jump in stretch, a wild step, a coast, a trace of a spring, and a controller.
DELICATE += 1552, 633, 991, 1655, 1695, 898
DELICATE += 844, 1389  # a nonlinear beam on few elements, and a mass that outruns the waves


@pytest.mark.filterwarnings("ignore::femstring.ModelWarning")
@pytest.mark.parametrize("seed", [*range(30), *DELICATE])
def test_a_random_system_obeys_every_law(seed):
    check(seed)
