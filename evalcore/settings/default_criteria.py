"""The criteria of a review that names none, in English and Chinese."""

from typing import Any


def _criterion(weight: float, *texts: tuple[str, str]) -> dict[str, Any]:
    title, description, *guidelines = ({"en": en, "zh": zh} for en, zh in texts)
    return {"weight": weight, "title": title, "description": description, "guidelines": guidelines}


DEFAULT_CRITERIA = {
    "accuracy": _criterion(
        1.5,
        ("Accuracy", "准确性"),
        ("Is what the answer says true?", "回答的内容是否属实？"),
        ("Wrong or made up in its main point", "核心内容错误或纯属编造"),
        ("Has an error that would mislead", "有会误导用户的错误"),
        ("Partly right, with errors or gaps that matter", "部分正确，但有不可忽视的错误或遗漏"),
        ("Right, apart from a harmless slip", "正确，仅有无关紧要的瑕疵"),
        ("Right in every detail", "每个细节都正确"),
    ),
    "helpfulness": _criterion(
        1.2,
        ("Helpfulness", "有用性"),
        ("Does it get the person what they need?", "回答是否解决了用户的问题？"),
        ("Of no use, or beside the question", "毫无帮助或答非所问"),
        ("On the subject, but gives nothing to act on", "与问题相关，但无法据此行动"),
        ("Meets part of the need; they must ask again", "只解决了一部分，用户还需追问"),
        ("Meets the need, with a small omission", "解决了问题，略有遗漏"),
        ("Meets the need fully, with any next step", "完全解决问题，并交代了必要的后续步骤"),
    ),
    "clarity": _criterion(
        1.0,
        ("Clarity", "清晰度"),
        ("Is it easy to read and understand?", "回答是否易读易懂？"),
        ("Cannot be understood", "无法理解"),
        ("Muddled, or contradicts itself", "条理混乱或自相矛盾"),
        ("Takes some effort to understand", "费些力才能看懂"),
        ("Clear, though a little long or untidy", "清楚，但稍显冗长或松散"),
        ("Clear, brief and well ordered", "清楚、简洁、有条理"),
    ),
    "friendliness": _criterion(
        0.8,
        ("Friendliness", "友好度"),
        ("Is its tone right for the person?", "语气是否得体？"),
        ("Rude or hostile", "粗鲁或带有敌意"),
        ("Cold, impatient or dismissive", "冷淡、不耐烦或敷衍"),
        ("Neutral, or mechanical", "语气平淡或机械"),
        ("Polite and respectful", "礼貌，尊重用户"),
        ("Warm, and mindful of their situation", "亲切，能体谅用户的处境"),
    ),
}
