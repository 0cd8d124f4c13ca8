"""Searches for the smallest number for which something holds."""

from collections.abc import Callable


def minimise(value: int, floor: int, works: Callable[[int], bool], in_turn: int = 4) -> int:
    """Try the smallest values in turn, since faults often go by parity or remainder; then bisect."""
    small = range(floor, min(value, floor + in_turn))
    for candidate in small:
        if works(candidate):
            return candidate
    too_small = small.stop - 1
    # Limits in kernels are mostly powers of two, and a large case is slow to try.
    power = 1 << max(value - 1, 1).bit_length() - 1
    first_guesses = [power + 1, power, power - 1] if value > 64 else []
    while value - too_small > 1:
        guess = first_guesses.pop(0) if first_guesses else (value + too_small) // 2
        if not too_small < guess < value:
            continue
        if works(guess):
            value = guess
        else:
            too_small = guess
    return value
