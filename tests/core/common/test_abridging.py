from handful.core.common.abridging import abridged


def test_names_keep_the_words_in_which_they_differ():
    stem = "God-Morgon-Freshly-Pressed-{}-Grapefruit-Juice-{}"
    names = [stem.format(*words) for words in (("Red", "1l"), ("Red", "2l"), ("Pink", "1l"))]
    assert abridged([*names, "Kiwi"], lambda name: len(name) <= 20) == [
        "God-Morgon-…Red-…1l",
        "God-Morgon-…Red-…2l",
        "God-Morgon-…Pink-…",
        "Kiwi",
    ]


def test_a_long_code_without_words_keeps_its_last_digit():
    short = abridged(["7" * 80 + digit for digit in "12"], lambda name: len(name) <= 30)
    assert [name[-1] for name in short] == ["1", "2"] and len(short[0]) <= 30
