"""A misnamed keyword is a `TypeError`, as anywhere in Python, and says what would do."""

import pytest

import femstring as fs

ENDS = (0, 0), (1, 0)


def test_a_part_names_the_nearest_of_its_arguments():
    with pytest.raises(TypeError, match=r"Beam got an unexpected .* 'damping'\. Did you mean 'damping_ratio'\?"):
        fs.Beam(*ENDS, EI=1, mass_per_length=1, damping=0.02)


def test_an_analysis_lists_its_arguments_if_none_is_near():
    with pytest.raises(TypeError, match=r"transient got an unexpected .* 'dt'\. Use one of: .*step"):
        fs.transient(fs.System(), duration=1, dt=0.1)


def test_a_missing_argument_is_still_named():
    with pytest.raises(TypeError, match=r"missing .* 'EI'"):
        fs.Beam(*ENDS, mass_per_length=1)
