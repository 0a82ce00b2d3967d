from decimal import Decimal

import pytest

from evalcore.text.numbers import find_numbers, last_number


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("$1,200.50 for 3-5 days, or -2 degrees", "1200.5 3 5 -2"),
        ("100，200元", "100 200"),
        ("2.5 million or two hundred and five", "2500000 205"),
        ("七天内退一百二十元，约1.2万", "7 120 12000"),
        ("百分之十五，第三名，两周，三个工作日", "15 3 2 3"),
        ("三到五天", "3 5"),
        ("重5千克", "5"),
        ("一般十分方便，千万别一起用，这是一个统一的方案", ""),
        ("one of our agents", ""),
    ],
)
def test_find_numbers(text, numbers):
    assert find_numbers(text) == [Decimal(number) for number in numbers.split()]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("16-3=13", "13"),
        ("x=-4.", "-4"),
        ("答案是-4", "-4"),
        ("42, as one can see", "42"),
        ("Just one.", "1"),
        ("答案是一。", "1"),
        (r"\boxed{\frac{3}{4}}", "0.75"),
        ("on 2026/3/4", "4"),
        ("1.5e3", "1500"),
        ("about 3 million people", "3000000"),
        ("none", None),
    ],
)
def test_last_number(text, number):
    assert last_number(text) == (number and Decimal(number))
