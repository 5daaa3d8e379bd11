"""The inputs from which the fuzzer starts are ones that its readers take."""

from itertools import islice

import pytest

from tests.robustness.readers import READERS


@pytest.mark.parametrize("name", READERS)
def test_no_seed_makes_its_reader_raise(name, tmp_path):
    seeds = list(islice(READERS[name].seeds(), 10))
    assert seeds

    for seed in seeds:
        READERS[name].read(seed, tmp_path)
