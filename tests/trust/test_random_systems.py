import pytest
from random_systems import check


@pytest.mark.filterwarnings("ignore::femstring.ModelWarning")
@pytest.mark.parametrize("seed", range(30))
def test_a_random_system_obeys_every_law(seed):
    check(seed)
