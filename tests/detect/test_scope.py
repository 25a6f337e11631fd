import pytest

from skillmerge.detect.profiles import scope_of


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Query logs. Not for metrics; use prom-query.", "Query logs."),
        ("Query logs, not for metrics.", "Query logs"),
        ("Query logs. DO NOT USE FOR: metrics, traces.", "Query logs."),
        ("Query logs. Don’t use when the pod is down. Covers LogQL.", "Query logs. Covers LogQL."),
        ("Query logs. For metrics, see prom-query.", "Query logs."),
        ("Query logs. Alerts belong elsewhere, so use pager instead.", "Query logs."),
    ],
)
def test_what_is_handed_to_others_is_dropped(before, after):
    assert scope_of(before) == after


@pytest.mark.parametrize(
    "description",
    [
        "Debug hooks. Use when a hook does not fire.",
        "Query logs. For slow services, use this skill.",
        "For metrics, use PromQL.",
        "Not for production.",
    ],
)
def test_what_is_claimed_stays(description):
    assert scope_of(description) == description
