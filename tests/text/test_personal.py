import pytest

from evalcore.text.personal import Finding, find_personal_data, mask, mask_within

KEY = "sk-" + "a1B2" * 8


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to li.wei+shop@example.com.", "Write to [EMAIL]."),
        ("邮箱是li@example.cn，谢谢", "邮箱是[EMAIL]，谢谢"),
        ("手机13800138000。", "手机[PHONE]。"),
        ("联系１３８００１３８０００", "联系[PHONE]"),
        ("+86 138 0013 8000 or 010-65529988", "[PHONE] or [PHONE]"),
        ("(415) 555-0132, +44 20 7946 0958", "[PHONE], [PHONE]"),
        ("call me on 4155550132", "call me on [PHONE]"),
        ("身份证11010519491231002X号", "身份证[ID_NUMBER]号"),
        ("SSN 078-05-1120", "SSN [ID_NUMBER]"),
        ("4111 1111 1111 1111 and 378282246310005", "[CARD] and [CARD]"),
        (f"密钥{KEY}请保管", "密钥[SECRET]请保管"),
        ("my password is hunter22", "my password is [SECRET]"),
        ("josé@example.com, müller.h@büro.de", "[EMAIL], [EMAIL]"),
        ("It is 415 555 0132 or 07700 900123", "It is [PHONE] or [PHONE]"),
        ("my number is 4155550132", "my number is [PHONE]"),
        ("加wx13800138000或138.0013.8000", "加wx[PHONE]或[PHONE]"),
        ("护照号E12345678，SSN: 078051120", "护照号[ID_NUMBER]，SSN: [ID_NUMBER]"),
        ("卡号6222 0212 3456 7890 123", "卡号[CARD]"),
        (r'"a\n13800138000 \u662f13800138000"', r'"a\n[PHONE] \u662f[PHONE]"'),
        ("密码：abc12345", "密码：[SECRET]"),
    ],
)
def test_masking(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Order 4111111111111112 shipped on 2024-01-02 at 10:30:15",
        "订单号202401021234567890，共1,380,013,800元",
        "pi is 3.14159265358979 and the time 1704164645000",
        "Sizes 200 300 4000 5000; your order number is 4155550132",
        "A passport costs 120 and my card expires 2030-01-02",
        "100+200-300-4000=-4000",
        "Use the task-management-dashboard-view; the password is required",
    ],
)
def test_look_alikes_are_left(text):
    assert mask(text) == text


def test_every_value_of_a_tool_call_is_masked():
    call = [{"to": ["li@example.cn"], "phone": 13800138000, "count": 2, "urgent": True}]
    assert mask_within(call) == [
        {"to": ["[EMAIL]"], "phone": "[PHONE]", "count": 2, "urgent": True}
    ]


def test_positions_refer_to_the_original_text():
    assert find_personal_data("（ａ@b.cn）") == [Finding("email", 1, 7)]
