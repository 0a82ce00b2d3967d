import pytest

from evalcore.text.personal import Finding, find_personal_data, mask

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
        "100+200-300-4000=-4000",
        "Use the task-management-dashboard-view; the password is required",
    ],
)
def test_look_alikes_are_left(text):
    assert mask(text) == text


def test_positions_refer_to_the_original_text():
    assert find_personal_data("（ａ@b.cn）") == [Finding("email", 1, 7)]
