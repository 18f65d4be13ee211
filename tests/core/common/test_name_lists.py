import pytest

from handful.core.common.name_lists import listed_names
from handful.core.errors import HandfulError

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
        ("name\nMango\nKiwi\nMilk 1,5%", BARE),
        ("Label\tof paper\nCap", {"Label": "of paper", "Cap": ""}),
        ("Milk, whole", {"Milk, whole": ""}),
        ("16:9\n7 Up", {"16:9": "", "7 Up": ""}),
    ],
)
def test_lists_as_people_type_and_paste_them(text, expected):
    assert listed_names(text) == [(name, words, "") for name, words in expected.items()]


@pytest.mark.parametrize(
    "text",
    [
        'name,code,price,description\n"Milk, whole",007,1.20,\nKiwi,12,0.40,furry\n',
        "Prices;;\r\n\r\nSKU;Product name;Description\r\n007;Milk, whole\r\n12;Kiwi;furry\r\n;;",
        '```\nname,code,description\n"Milk, whole",007\nKiwi,12,furry\n```\nTotal,,\n',
        "id\tItem\tPLU\tDescription\n1\tMilk, whole\t007\n2\tKiwi\t12\tfurry",
    ],
)
def test_a_product_list_gives_names_codes_and_descriptions(text):
    assert listed_names(text) == [("Milk, whole", "", "007"), ("Kiwi", "furry", "12")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("name,code\nKiwi,1\nkiwi,2", "two codes"), ("name,code\nMilk, whole,1", "Line 2 .* more")],
)
def test_a_product_list_that_would_lose_something_names_the_cause(text, cause):
    with pytest.raises(HandfulError, match=cause):
        listed_names(text)
