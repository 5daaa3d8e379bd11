import hashlib
from collections import Counter
from itertools import islice

import pytest

from purecore.analysis.seeding import Key


def test_choices_are_blake2_of_the_path():
    digest = hashlib.blake2b(b"#7;4:name#1f;").digest()
    assert Key(7, "name", 31).below(10**30) == int.from_bytes(digest) % 10**30


def test_a_child_is_the_key_with_more_parts():
    assert len({Key(1, "a").child("b", 2), Key(1, "a", "b", 2), Key(1).child("a").child("b").child(2)}) == 1


def test_different_parts_never_run_together():
    paths = [("ab",), ("a", "b"), ("ab", ""), (1,), ("1",), (1, 2), (18,), (-1,), ("#1;",), ("\ud800",), ()]
    assert len({Key(0, *path).below(2**64) for path in paths}) == len(paths)


def test_picks_are_spread_evenly():
    counts = Counter(Key(0, index).pick("abc") for index in range(3000))
    assert all(900 < counts[letter] < 1100 for letter in "abc")


def test_huge_ranges_are_filled():
    assert 10**999 < max(Key(seed).below(10**1000) for seed in range(9)) < 10**1000


def test_an_empty_range_is_refused():
    with pytest.raises(ValueError, match="below 0"):
        Key(0).below(0)


def test_a_stream_is_repeatable_and_does_not_cycle():
    numbers = list(islice(Key(3).stream(), 100))
    assert numbers == list(islice(Key(3).stream(), 100))
    assert len(set(numbers)) == 100
