"""An ordinary test, which runs beside the suites."""

import pytest
from parcels.errors import ParcelError, check_count


def test_a_truth_value_is_no_count():
    with pytest.raises(ParcelError):
        check_count("parcels", True, 10)
