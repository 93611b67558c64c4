import pytest
from combinations import CONNECTORS, POINTS, documented, outcome


@pytest.mark.parametrize("connector", CONNECTORS)
@pytest.mark.parametrize("point", POINTS)
def test_a_pairing_is_right_or_refused_as_documented(point, connector):
    assert outcome(point, connector) == documented()[point, connector]
