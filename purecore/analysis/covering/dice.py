"""Choices that look random and are the same on every machine."""


class Dice:
    """Knuth's 64-bit linear congruential generator, from a fixed start."""

    def __init__(self) -> None:
        self._state = 1

    def below(self, bound: int) -> int:
        self._state = (self._state * 6364136223846793005 + 1442695040888963407) & 0xFFFF_FFFF_FFFF_FFFF
        return self._state * bound >> 64
