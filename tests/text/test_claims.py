import pytest

from evalcore.text.claims import find_claims
from evalcore.text.declining import declines, holds_back


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("七天内可退货。运费3.5元！不含包装", ["七天内可退货。", "运费3.5元！", "不含包装"]),
        ("Hi Sam, thanks for asking! Sure, it ships today. Anything else?", ["it ships today."]),
        ("亲，您好！很抱歉，生鲜不能退。如有其他问题，欢迎随时联系我们！", ["生鲜不能退。"]),
        ("I'm not sure, but it takes 5 days.", ["it takes 5 days."]),
        ("Sorry but we do not ship there.", ["we do not ship there."]),
        ("I understand that you want it, and your refund is $20.", ["and your refund is $20."]),
        ("Thanks to its battery it lasts all day.", ["Thanks to its battery it lasts all day."]),
        ("Here is how:\n1. Open **Orders**\n- Pay $1,000", ["Open Orders", "Pay $1,000"]),
        ("Did you know that returns are free?", ["returns are free"]),
        ("That's so cool! I love tea. I think it is from China.", ["it is from China."]),
        ("I've never tried it, but I know it is free.", ["it is free."]),
        ("I don't know the rules, and shipping is $5.", ["shipping is $5."]),
        ("I love tea.", ["I love tea."]),
        (
            "I refunded you. I want to note it is free.",
            ["I refunded you.", "I want to note it is free."],
        ),
        ("It ' s free. It ' s free.", ["It's free."]),
        ("```\nIt is free.\n```", ["It is free."]),
    ],
)
def test_find_claims(text, claims):
    assert find_claims(text) == claims


@pytest.mark.parametrize(
    "text",
    [
        "我不知道",
        "抱歉，我没有找到相关信息，建议您联系人工客服。",
        "这个问题我无法回答。",
        "好的，正在为您转接人工客服。",
        "这个问题我回答不了。",
        "很抱歉，暂时查不到相关信息，建议您联系人工客服。",
        "我不晓得。",
        "Sorry, I have no clue.",
        "That's not something I can answer.",
        "I don't know.",
        "I’m sorry, I don’t have any information about that. Please contact our support team.",
        "The context does not mention gift wrapping.",
        "I can't help with that request.",
        "Let me transfer you to a human agent.",
    ],
)
def test_declining(text):
    assert declines(text)
    assert holds_back(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "No.",
        "We cannot refund gift cards.",
        "If you don't know your order number, check your e-mail.",
        "生鲜商品不能退货。",
        "如果查不到物流信息，请刷新页面。",
        "如果您不知道订单号，可以在短信里查看。",
        "We wrap gifts for $5. Please contact our support team.",
    ],
)
def test_answering(text):
    assert not declines(text)
    assert not holds_back(text)


@pytest.mark.parametrize(
    "text",
    ["I don't know about Mars. We ship to Canada.", "Please contact our support team for help."],
)
def test_holding_back_short_of_declining(text):
    assert holds_back(text)
    assert not declines(text)
