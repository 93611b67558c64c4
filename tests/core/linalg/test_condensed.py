"""The pieces of the condensed form, on random matrices, against dense linear algebra."""

import numpy as np
import pytest
from pytest import approx
from scipy import linalg, sparse

from femstring.core import thresholds
from femstring.core.linalg.condensed import CondensedFactors, condense
from femstring.core.linalg.dissection import dissection_order
from femstring.core.linalg.supernodal import SupernodalFactors
from femstring.core.linalg.ties import solve_ties


def lattice(side):
    """The Laplacian of a cube."""
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(sparse.kronsum(line, line), line))


@pytest.mark.parametrize("seed", range(12))
def test_supernodal_factors_solve_and_count_negative_eigenvalues(seed):
    rng = np.random.default_rng(seed)
    size = (1, 2, 9, 40, 150, 300)[seed // 2]
    dense = rng.normal(size=(size, size)) * (rng.random((size, size)) < 3 / size)
    is_symmetric = seed % 2
    dense = dense + is_symmetric * dense.T + np.diag(rng.choice([-20.0, 20.0], size))
    factors = SupernodalFactors(sparse.csr_array(dense))
    loads = rng.normal(size=(size, 2))
    assert factors.solve(loads) == approx(np.linalg.solve(dense, loads), abs=1e-14)
    assert (factors.pivots < 0).sum() == (np.linalg.eigvals(dense).real < 0).sum()


def test_dissection_leaves_less_work_on_a_cube_than_minimum_degree(monkeypatch):
    matrix = lattice(16)
    monkeypatch.setattr(thresholds, "UNCUT", 200)
    assert sorted(dissection_order(abs(matrix))) == list(range(16**3))
    by_degree = SupernodalFactors(matrix)
    monkeypatch.setattr(thresholds, "DEAR_FACTORS", 0)
    dissected = SupernodalFactors(matrix)
    assert dissected.operations < 0.7 * by_degree.operations
    assert matrix @ dissected.solve(np.ones(16**3)) == approx(1)


def test_what_has_no_cut_is_ordered_whole(monkeypatch):
    monkeypatch.setattr(thresholds, "UNCUT", 5)
    assert sorted(dissection_order(sparse.csr_array(np.ones((20, 20))))) == list(range(20))


def joints(rng, count=12):
    """Constraints in blocks of several shapes, in no order."""
    blocks = [rng.normal(size=(rows, rows + rng.integers(3))) for rows in rng.integers(1, 4, count)]
    dense = linalg.block_diag(*blocks, np.zeros((0, 5)))
    return dense[rng.permutation(len(dense))][:, rng.permutation(dense.shape[1])]


@pytest.mark.parametrize("seed", range(6))
def test_ties_give_every_solution_of_independent_constraints(seed):
    gradients = joints(np.random.default_rng(seed))
    ties = solve_ties(sparse.csr_array(gradients), 3)
    assert ties.solved.all()
    assert ties.is_slave.sum() == len(gradients)
    assert gradients @ ties.inverse == approx(np.eye(len(gradients)), abs=1e-11)
    assert gradients @ ties.spread[:, ~ties.is_slave] == approx(0, abs=1e-11)


def test_a_joint_whose_constraints_repeat_is_left_unsolved():
    gradients = np.array([[1, -1, 0, 0, 0], [0, 1, -1, 0, 0], [1, 0, -1, 0, 0], [0, 0, 0, 2, 1], [0, 0, 0, 0, 0.0]])
    assert solve_ties(sparse.csr_array(gradients), 3).solved.tolist() == [False, False, False, True, False]


def test_a_block_that_is_too_large_is_left_unsolved():
    chain = sparse.eye_array(5000, 5001) - sparse.eye_array(5000, 5001, k=1)
    gradients = sparse.csr_array(sparse.block_diag([chain, [[1.0, 1.0]]]))
    assert np.flatnonzero(solve_ties(gradients, thresholds.TIES_OF_STOREY).solved).tolist() == [5000]


@pytest.mark.parametrize("seed", range(6))
def test_condensed_factors_solve_the_mixed_form(seed):
    rng = np.random.default_rng(seed)
    rigid = joints(rng)
    size = rigid.shape[1]
    strains = rng.normal(size=(size, size)) * (rng.random((size, size)) < 0.1)
    forces = np.vstack([rigid, strains])
    compliances = np.r_[np.zeros(len(rigid)), rng.uniform(0.5, 2, size)]
    springs = np.eye(size) + seed % 2 * 0.1 * np.eye(size, k=1)
    dense = np.block([[springs, forces.T], [forces, -np.diag(compliances)]])
    factors = CondensedFactors(condense(sparse.csr_array(dense), np.arange(len(dense)) < size))
    loads = rng.normal(size=len(dense))
    assert factors.are_accurate()
    assert factors.refined(loads) == approx(np.linalg.solve(dense, loads), rel=1e-8)


def test_a_friction_that_follows_a_force_is_not_condensed():
    dense = np.array([[1.0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 0], [0, 0, -0.3, 1]])
    assert condense(sparse.csr_array(dense), np.arange(4) < 2) is None
