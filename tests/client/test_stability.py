import numpy as np
import pytest

from edge.client.recording import Recording
from edge.client.stability import allan_deviation, judge_hold, plot_hold
from edge.errors import InputError


def recorded(readings_c):
    return Recording(1.7e9 + np.arange(len(readings_c)) / 2, {"temperature_c": readings_c}, [], [])


def test_the_allan_deviation_of_the_nbs_test_data():
    """AllanTools gives the same."""
    values = np.array([892.0, 809, 823, 798, 671, 644, 883, 903, 677])
    assert [allan_deviation(values, count) for count in (1, 2)] == pytest.approx(
        [91.22945, 85.95287]
    )


def test_white_noise_averages_down_until_a_drift_takes_over():
    times_s = np.arange(40_000) / 2
    readings_c = 25 + np.random.default_rng(0).normal(0, 0.002, len(times_s)) + 1e-6 * times_s
    held = judge_hold(recorded([None, *readings_c]), 25)
    allan_c = dict(zip(held.taus_s, held.allan_c, strict=True))
    assert [allan_c[0.5], allan_c[8]] == pytest.approx([0.002, 0.0005], rel=0.05)
    assert allan_c[2048] == pytest.approx(1e-6 * 2048 / 2**0.5, rel=0.05)
    assert (held.drift_c_per_h, held.mean_error_c) == pytest.approx((0.0036, 0.01), rel=0.01)
    assert held.rms_c == pytest.approx(np.sqrt(0.002**2 + 0.02**2 / 3), rel=0.01)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_reading_that_stands_still_is_plotted_and_too_few_are_refused(tmp_path):
    plot_hold(recorded([25.0] * 20), 25, tmp_path / "hold.svg")
    assert "Allan" in (tmp_path / "hold.svg").read_text()
    with pytest.raises(InputError, match="longer --for"):
        judge_hold(recorded([25.0] * 5), 25)
