import pytest

from handful.core.common.name_lists import listed_names

BARE = {"Mango": "", "Kiwi": "", "Milk 1,5%": ""}
DESCRIBED = {"Mango": "", "Kiwi": "small, brown: furry"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mango\r\n\r\n Kiwi \r\nMilk 1,5%\r\nmango", BARE),
        ("Mango, Kiwi, Milk 1,5%", BARE),
        ("Mango\tKiwi\tMilk 1,5%\n", BARE),
        ('1. Mango,\n- "Kiwi",\n• Milk 1,5%', BARE),
        ("Mango:\nKiwi: small, brown: furry", DESCRIBED),
        ("Name\tDescription\nMango\t\nKiwi\tsmall, brown: furry", DESCRIBED),
        ("Milk, whole", {"Milk, whole": ""}),
        ("16:9\n7 Up", {"16:9": "", "7 Up": ""}),
    ],
)
def test_lists_as_people_type_and_paste_them(text, expected):
    assert listed_names(text) == expected
