"""Seeded random crossings of norm, layout, rank, type, activation, residual, bias, mask and parameters."""

import itertools

import pytest

from bnorm_ocl.check.trials import family


@pytest.mark.parametrize("seed", range(1000, 1048))  # tools/differential.py starts from 0
def test_random_problems_with_random_parameters(engine, seed):
    for trial in itertools.islice(family(seed, engine.hardware, max_elements=100_000), 12):
        print(trial)
        trial.verify(engine)
