"""Complaint classes from a comment's wording, clause by clause, with negation understood.

A class has words of blame and words of praise. Blame counts unless it is denied ("not wrong"),
and praise counts when it is ("not accurate").
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evalcore.text.tokens import fold

CLASSES = ("inaccurate", "incomplete", "unclear", "unfriendly")
OTHER = "other"


def _pattern(english: str, chinese: str) -> re.Pattern[str]:
    """Alternatives stand apart by white space. In English, `_` is a space between words."""
    words = "|".join(english.split()).replace("_", " ")
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])|{'|'.join(chinese.split())}")


_BLAME = {
    "inaccurate": _pattern(
        r"""wrong(?:ly)? incorrect(?:ly)? inaccura\w+ false untrue errors? erroneous mistakes?
        mistaken misleading misinform\w+ outdated out_of_date obsolete made_(?:it_|that_)?up
        mak(?:es|ing)_(?:\w+_)?up fabricat\w+ invent(?:ed|s) hallucinat\w+ lie[sd]
        miscalculat\w+ contradicts? off_by mixe[sd]_up""",
        """错误 (?<![不没])错(?![过觉]) 有误 误导 过时 过期的?信息 胡[说编扯] 瞎[说编扯]
        乱[说编讲答] 编造 捏造 虚假 假的 不实 不符 不一致 搞混 弄混 幻觉 骗人""",
    ),
    "incomplete": _pattern(
        r"""incomplete missing missed lacks? lacking omit\w* omissions?
        le(?:ft|aves?|aving)_out skip(?:s|ped)? cut_off truncated partial(?:ly)?
        too_(?:short|brief|shallow) superficial unfinished more_(?:detail|info)\w*
        only_(?:answer|cover|address|mention|list)\w* forg[eo]ts?_to""",
        """遗漏 漏[了掉] 缺[少了失乏] 少了 残缺 片面 太[简短少][单略]? 过于简[单略] 截断
        只(?:回?答|说|讲|给|列)了 (?:详细|具体)一?[点些] 一半就""",
    ),
    "unclear": _pattern(
        r"""unclear confusing confused(?!_(?:the|my|it)) vague(?:ly)? ambiguous jargon
        gibberish convoluted rambl\w+ wordy verbose incoherent incomprehensible unreadable
        cryptic muddled (?:hard|difficult|impossible)_to_(?:follow|understand|read|parse)
        (?:poorly|badly)_(?:w|ex)\w+ too_(?:technical|complicated)""",
        """模糊 含糊 模棱两可 混乱 [很太好]乱 难懂 难以理解 费解 晦涩 啰嗦 罗嗦 冗长 太绕
        绕来绕去 术语 困惑 一头雾水 云里雾里 不知所云 歧义 笼统 [看听读搞][不没]太?(?:懂|明白)
        没[看听读]?懂 [说讲]不清""",
    ),
    "unfriendly": _pattern(
        r"""rude(?:ly|ness)? unfriendly impolite condescending patroni[sz]ing dismissive
        arrogant sarcas\w+ snark\w* disrespect\w* insult\w* offensive hostile harsh curt
        cold(?:ly)? impatient unprofessional robotic blam(?:ed|es|ing)
        (?:bad|awful|terrible|poor)_(?:tone|attitude)
        (?:tone|attitude)_(?:is|was)_(?:\w+_)?(?:bad|awful|terrible|poor|off)""",
        """(?:态度|语气|口气)[^不没]{0,3}(?:差|恶劣|冲|硬|糟) 什么态度 冷漠 冷淡 冷冰冰 生硬
        粗鲁 无礼 傲慢 敷衍 不耐烦 嘲讽 讽刺 阴阳怪气 高高在上 居高临下 骂[人我] 侮辱
        [很太好]凶""",
    ),
}
_PRAISE = {
    "inaccurate": _pattern(
        "correct(?:ly)? accurate true right(?!_(?:now|away)) factual up_to_date",
        "准确 正确 属实 靠谱 (?<=[不太])准(?![时备许]) (?<=[不太都是])对(?![起劲我这方比接话应外])",
    ),
    "incomplete": _pattern(
        "complete(?!_(?:my|the)) thorough detailed comprehensive enough_(?:detail|info)\\w*",
        "完整 全面 详细 详尽 具体 齐全 (?<=[不列写说])全(?![是都部])",
    ),
    "unclear": _pattern(
        """clear(?:ly)? understandable readable coherent easy_to_(?:follow|understand|read)
        makes?_(?:any_|much_)?sense understand""",
        "清楚 清晰 明白 明确 易懂 通顺 好懂 条理 重点",
    ),
    "unfriendly": _pattern(
        "friendly polite(?:ly)? courteous respectful empath\\w+ patient professional",
        "友好 友善 礼貌 客气 耐心 尊重 热情 同理心 (?:态度|语气)(?:[不也很挺还太]|不太|不是很)?好",
    ),
}
_UNSAID = _pattern(
    r"(?:not|never|fail\w+_to)_(?:even_)?(?:mention|say|cover|include|list|address)\w*",
    "(?:没有?|未)(?:提|说(?!错|清|明白)|讲(?!错|清|明白)|列|写(?!错|清)|告诉|介绍|回?答完|涉及)",
)
_DENIAL = re.compile(
    r"(?<![a-z])(?:not(?! only)|no(?! need)|never|nothing|none|neither|nor|without"
    r"|hardly|barely|zero|cannot|far from|less than|lacks?|lacking)(?![a-z])"
    r"|不(?![仅但过错少管断停])|没(?!想到)|并非|毫无|[无未欠]|缺乏"
)
# The shop's faults and the application's are not the answer's.
_NOT_THE_ANSWER = _pattern(
    r"""(?:wrong|missing)_(?:item|size|colou?r|product|parcel|package|password)s?
    (?:from|in)_(?:the|my)_(?:box|parcel|package) error_(?:message|code|page|\d+)s?
    (?:server|network|login|connection)_errors? something_went_wrong""",
    "[发送寄]错 报错 漏发 (?:网络|系统|登录|服务器)(?:错误|出错) (?:包裹|盒子|箱子)里",
)
_CLAUSE_END = re.compile(
    r"[,.;:!?。、\n]+(?!\d)"
    r"|(?<![a-z])(?:but|however|though|although|yet|and|because|except)(?![a-z])"
    r"|但是?|可是|不过|只是|而是|而且|并且|然而"
)
_REACH_WORDS, _REACH_CHARACTERS = 4, 6
_LONGEST = 2000


class Clause(NamedTuple):
    text: str
    blames: frozenset[str]
    settled: bool
    """Its words show what it is about, whether they blame or not."""


def clauses(comment: str) -> list[Clause]:
    text = fold(comment[:_LONGEST]).replace("’", "'")
    text = re.sub(r"\b(is|was|does|did|ca|could|do|are|were)nt\b|n't\b", _spell_out, text)
    parts = (part.strip() for part in _CLAUSE_END.split(text))
    return [_read(part) for part in parts if any(map(str.isalnum, part))]


def _spell_out(contraction: re.Match[str]) -> str:
    return f"{contraction[1] or ''} not"


def classes_by_phrases(comment: str) -> set[str]:
    return {name for clause in clauses(comment) for name in clause.blames}


def _read(text: str) -> Clause:
    if _NOT_THE_ANSWER.search(text):
        return Clause(text, frozenset(), True)
    verdicts = list(_verdicts(text))
    return Clause(text, frozenset(name for name, blamed in verdicts if blamed), bool(verdicts))


def _verdicts(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each class that the clause speaks of, and whether it finds fault there."""
    cues = [
        (found.start(), found.end(), name, is_blame)
        for is_blame, patterns in ((True, _BLAME), (False, _PRAISE))
        for name, pattern in patterns.items()
        for found in pattern.finditer(text)
    ]
    start, denied = 0, False
    for begin, end, name, is_blame in sorted(cues, key=lambda cue: (cue[0], -cue[1])):
        if begin < start:
            continue  # Part of a longer cue.
        between = text[start:begin]
        if not (start and between.strip() in ("or", "或", "或者")):  # "not rude or wrong"
            inner = not is_blame and "不" in text[begin:end]
            denied = (_denials(between) + inner) % 2 == 1
        yield name, is_blame != denied
        start = end
    if not cues and _UNSAID.search(text):
        yield "incomplete", True


def _denials(before: str) -> int:
    """Count the denials that reach to the end of `before`. Two cancel out: 不是不准确."""
    spaced = before.isascii()
    near = " ".join(before.split()[-_REACH_WORDS:]) if spaced else before[-_REACH_CHARACTERS:]
    count = len(_DENIAL.findall(near))
    return min(count, 1) if spaced else count
