import pytest
from random_systems import check


@pytest.mark.filterwarnings("ignore::femstring.ModelWarning")
@pytest.mark.parametrize(
    "seed", [*range(30), 235, 330, 333, 430]
)  # These four have tiny forces, or go on just after an event.
def test_a_random_system_obeys_every_law(seed):
    check(seed)
