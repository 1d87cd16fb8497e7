import pytest

from edge.commission.stopping import GOALS, good_enough
from edge.model.manifest import Validation


@pytest.mark.parametrize(
    ("error_c", "linear_c", "cautions", "rounds"),
    [
        (0.1, 0.1, (), 0.5),
        (1, 1, (), 1),
        (0.1, 1, (), 2),
        (0.01, 1, (), 1),
        (5, 5, (), 3),
        (0.01, 0.01, ("Too short.",), 3),
    ],
)
def test_it_stops_as_the_manuals_table_says(error_c, linear_c, cautions, rounds):
    errors = {"error_c": error_c, "unquantized_c": error_c, "linear_c": linear_c}
    figures = Validation(samples=500, horizon=30, persistence_c=10, cautions=cautions, **errors)
    assert next(goal for goal in GOALS if good_enough(figures, goal, resolution_c=0.02)) == rounds
