import pytest

from skillmerge.merge.tools.naming import tool_name


@pytest.mark.parametrize(
    ("members", "name"),
    [
        ("add_order_note add_ticket_note", "add_note"),
        ("search_books search_films", "search_books_or_films"),
        ("create_page update_page", "create_or_update_page"),
        ("get_page get_page_history", "get_page_or_history"),
        ("get_latest_release list_releases", "get_latest_or_list_release"),
        ("manage_subscription manage_team_subscription", "manage_any_subscription"),
        ("find_cat find_dog find_hen find_owl", "find_any"),
        ("get_security_advisory list_security_advisories", "security_advisory"),
    ],
)
def test_a_suggested_name_says_what_the_tool_covers(members, name):
    assert tool_name(members.split(), lambda _: True, "_") == name
