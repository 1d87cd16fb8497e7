"""Test signals: drives that the service plays in equal shares of an experiment's time."""

from edge.errors import InputError

STEP_SHARES = 10
"""A step comes after the first, which shows the rig at rest."""
BITS = 63
"""One whole sequence of order 6, whose longest level lasts a tenth of the experiment."""
FEWEST_BITS, MOST_BITS = 7, 511


def step(drive: float, before: float = 0.0) -> list[float]:
    if drive == before:
        raise InputError(f"A step from {before:g} to {drive:g} moves nothing. Give two drives.")
    return [before, *[drive] * (STEP_SHARES - 1)]


def prbs(low: float, high: float, for_s: float, bit_s: float | None = None) -> list[float]:
    """A maximum-length binary sequence. `bit_s` is its shortest level."""
    from scipy.signal import max_len_seq

    bits = BITS if bit_s is None else for_s / bit_s if bit_s > 0 else 0
    if not low < high:
        raise InputError(f"The low drive, {low:g}, must be under the high one, {high:g}.")
    if not FEWEST_BITS <= bits <= MOST_BITS:
        raise InputError(
            f"In {for_s:g} s, a bit must last {for_s / MOST_BITS:.3g} to "
            f"{for_s / FEWEST_BITS:.3g} s."
        )
    count = round(bits)
    # It opens with its longest run of ones. Starting one bit early shows the rig at `low` first.
    sequence = max_len_seq(count.bit_length())[0]
    return [high if sequence[index - 1] else low for index in range(count)]
