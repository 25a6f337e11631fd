import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmerge.merge.description import Member, case_condition, merged_description

LOKI = Member("loki", "loki-logs", "Query Loki. Use for pods. For payments, see splunk-logs.")
SPLUNK = Member("splunk", "splunk-logs", "Search Splunk. Not for alerts; use slo-alerts")


def listing(case, count):
    phrases = ", ".join(f'"{case} phrase{number}"' for number in range(count))
    chores = ", ".join(f"tidying {case} shelf{number}" for number in range(count))
    return Member(case, case, f"Handles {case}. Good for {chores}. Trigger on {phrases}.")


def test_short_descriptions_stay_whole_under_their_labels():
    assert merged_description([LOKI, SPLUNK]) == (
        "loki: Query Loki. Use for pods. splunk: Search Splunk. Not for alerts; use slo-alerts."
    )


def test_a_condition_does_not_send_the_reader_to_a_fellow():
    assert case_condition(LOKI, [LOKI, SPLUNK]) == "Query Loki. Use for pods."


def test_a_case_keeps_its_only_sentence_even_if_it_names_a_fellow():
    lone = Member("old", "old-logs", "Use loki-logs instead.")
    assert "old: Use loki-logs instead." in merged_description([lone, LOKI])


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("For stills, see image.", False),
        ("Do not use for stills (image-edit).", False),
        ("Can use image sequences as input.", True),
        ("Trigger even if the user does not say image-edit.", True),
        ("Then see image-edit-pro.", True),
    ],
)
def test_only_a_sentence_that_points_at_a_fellow_is_dropped(sentence, kept):
    video = Member("video", "video", f"Make videos. {sentence}")
    members = [video, Member("a", "image", "A."), Member("b", "image-edit", "B.")]
    assert (sentence in case_condition(video, members)) is kept


def test_a_sentence_that_members_share_is_said_once():
    members = [Member(c, c, f"Reads {c}. Needs the VPN.") for c in ("east", "west")]
    assert merged_description(members).count("Needs the VPN.") == 1


def test_long_lists_are_thinned_and_users_phrases_outlast_the_rest():
    description = merged_description([listing("apples", 18), listing("pears", 18)])
    assert description.count("phrase") == 36
    assert description.count("shelf") < 36 / 2


def test_thinning_never_strands_an_item_from_its_negation():
    allowed = ", ".join(f"table{number}" for number in range(60))
    text = f"Wipes data. Use on {allowed}, but not for it, live ledger rows backups, or so."
    for limit in range(120, 700, 20):
        description = merged_description([Member("a", "a", text), SPLUNK], limit)
        assert "ledger" not in description or "but not for it" in description


def test_one_endless_sentence_does_not_crowd_out_the_others():
    endless = Member("big", "big", "word " * 3000)
    description = merged_description([endless, LOKI])
    assert len(description) <= 1024
    assert "word… loki: Query Loki." in description


def test_markup_becomes_words():
    member = Member("a", "a", "Turns <file> -> PDF --- when <5 pages.")
    assert case_condition(member, [member]) == "Turns file → PDF — when under 5 pages."


PIECES = st.sampled_from(
    ["Logs", " word", ", ", ". ", "; ", "<", ">", "-", "--", "(", ")", '"', " not ", "\n", "日志。"]
)


@given(st.lists(st.lists(PIECES, max_size=400).map("".join), min_size=1, max_size=24))
def test_any_members_give_a_valid_description_that_names_every_case(texts):
    members = [Member(f"c{n}", f"skill-{n}", text) for n, text in enumerate(texts)]
    description = merged_description(members)
    labelled = ", ".join(re.findall(r"c\d+(?:, c\d+)*(?=: )", description)).split(", ")
    assert sorted(labelled) == sorted(member.case for member in members)
    for text in (description, case_condition(members[0], members)):
        assert 0 < len(text) <= 1024
        assert not any(mark in text for mark in ("<", ">", "---", "\n"))
