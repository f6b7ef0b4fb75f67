import pytest

from mtsig_tui import format


@pytest.mark.parametrize(
    ("p_value", "shown"),
    [(0.006, "0.006"), (0, "<0.001"), (2e-6, "<0.001"), (0.04996, "0.04996"), (0.00999, "0.00999")],
)
def test_p_is_never_zero_nor_rounded_across_a_threshold(p_value, shown):
    assert format.format_p(p_value, 0.05, 1000) == shown


def test_a_p_of_zero_claims_no_more_than_the_resamples_can_show():
    assert format.format_p(0, 0.05, 100) == "<0.010"


@pytest.mark.parametrize(
    ("p_value", "significant", "marker"),
    [(0.009, True, "**"), (0.01, True, "*"), (0.07, True, ""), (0.02, False, "")],
)
def test_markers_are_only_for_significant_results(p_value, significant, marker):
    assert format.marker(p_value, significant) == marker


@pytest.mark.parametrize(
    ("delta", "shown"),
    [
        (8.932, "+8.93"),
        (-2e-7, "-0.0000002"),
        (-1e-12, "0.00"),
        (0, "0.00"),
        (-0.004, "-0.004"),
        (0.0004, "+0.0004"),
    ],
)
def test_a_small_difference_does_not_pass_for_zero(delta, shown):
    assert format.format_delta(delta, 2) == shown
