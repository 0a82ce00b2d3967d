"""The set phrases with which answers greet, decline or send someone elsewhere."""

import re

_I = r"\b(?:i|we)"
_AM = r"(?:['’]m|['’]re| am| are)"
_NOT = r"(?:n['’]?t| not)"
_SOURCE = r"(?:context|documents?|documentation|information|passages?|text|polic(?:y|ies)|sources?)"
_KNOWLEDGE = r"(?:information|info|details?|data|knowledge|answer|idea|clue|records?)"
_PERSON = r"(?:human|person|agent|colleague|specialist|representative|team|support|staff)"
# Written in the syntax that Python shares with RE2, which scans whole columns for it.
_WAYS_TO_DECLINE = [
    rf"{_I} (?:\w+ly |just )?do{_NOT} (?:\w+ly )?know\b",
    rf"{_I} (?:do{_NOT} (?:\w+ly )?have|have no|lack) (?:\w+ ){{0,3}}{_KNOWLEDGE}\b",
    rf"\bi{_AM} (?:not (?:\w+ly |quite )?(?:sure|certain)|unsure)\b",
    rf"{_I}(?: can ?not| can['’]?t| could{_NOT}| won['’]?t(?: be able to)?"
    rf"|(?:{_AM}| was) (?:unable|not able|not allowed) to)"
    r" (?:answer|help|assist|say|tell|find|comment|advise|determine|discuss|comply|do that"
    rf"|(?:provide|give|share|offer|confirm) (?:\w+ ){{0,3}}(?:{_KNOWLEDGE}|advice|that|this))\b",
    rf"{_SOURCE} (?:\w+ )?do(?:es)?{_NOT} (?:say|mention|specify|state|contain|address|provide)",
    rf"\bnot (?:mentioned|specified|stated|covered|provided) in (?:\w+ ){{1,2}}{_SOURCE}",
    r"\b(?:not enough|insufficient|there is no|there['’]s no) information\b",
    r"\bnot something (?:that )?i (?:know|can (?:answer|help|say|tell|advise))",
    r"\b(?:outside|beyond) (?:of )?(?:my (?:scope|knowledge|expertise)|what i can)",
    r"^\W*(?:no idea|not sure|unknown|(?:you )?don['’]?t know)\W*$",
    rf"(?:{_I}(?:['’]ll| will| can|{_AM})|let me) (?:\w+ ){{0,2}}(?:transfer|connect|hand|pass|"
    rf"escalat|forward|refer|put)\w* (?:\w+ ){{1,3}}(?:to|with) (?:\w+ ){{0,4}}{_PERSON}",
    "我(?:们|这边)?[也还并真确实的暂时目前]{0,4}不(?:太|是很|大)?(?:知道|晓得|清楚|确定|了解)",
    "我(?:们|这边)?[也还暂时目前]{0,4}(?:回答不了|解答不了|答不[了上出]|说不[准好清])",
    "(?:^|[，,。])不太?(?:知道|晓得|清楚|确定)[呢啊哦]?(?:[，,。！.]|$)",
    "(?:无法|不能|没法|没办法|不便)(?:[为给帮替向][您你])?(?:直接|准确)?(?:回答|解答|答复|告知)",
    "我(?:们|这边)?[暂时目前也]{0,4}(?:无法|不能|没法|没办法)(?:确定|确认|判断|帮|协助)",
    "(?:无法|不能)(?:为[您你])?提供[^，。]{0,10}(?:信息|建议|答案|帮助)",
    "(?:没有|暂无|未能?|没)(?:找到|查到|查询到|掌握|相关|这方面|关于|有关|足够)[^，。]{0,20}(?:信息|资料|答案|说明)",
    "(?:^|[，,。我]|这边|暂时|目前)(?:查询?|找)不到[^，。]{0,20}(?:信息|资料|答案|说明)",
    "(?:资料|文档|上下文|知识库|政策|信息)[中里]?并?(?:没有|未)(?:提到|提及|说明|涉及|包含|相关)",
    "超出了?我的?[^，。]{0,6}范围|帮不[了上到][您你忙]",
    "[为帮给][您你]转[接交给到至]{0,2}(?:人工|客服|专员|同事)|^转人工",
]
DECLINING = re.compile("|".join(_WAYS_TO_DECLINE), re.IGNORECASE | re.ASCII)
REFERRAL = re.compile(
    r"\W*(?:so |and )?"
    r"(?:please |you (?:can|could|may|should) |i (?:would )?(?:suggest|recommend) )?"
    r"(?:contact|reach(?:ing)? out|get(?:ting)? in touch|speak|talk|ask|consult|check(?:ing)? with)"
    rf"\w* (?:\w+ ){{0,4}}(?:{_PERSON}|us|service|professional)(?: team| directly)?"
    r"(?: (?:in|by|via|through|on) (?:\w+ ){0,2}(?:chat|phone|e-?mail))?"
    r"(?: for (?:\w+ )?(?:help|assistance|details|information))?\W*$"
    r"|(?:建议|请|[您你]|可以?|随时|直接)*(?:联系|咨询|转接?)(?:我们的?|在线|人工|客服|专业人士)+"
    r"(?:确认|处理|咨询|了解详情|获取帮助)?\W*$",
    re.IGNORECASE,
)
COURTESY = re.compile(
    rf"""\W*(?:and\ |so\ |please\ )?(?:
      (?:hi|hello|hey|dear|greetings|good\ (?:morning|afternoon|evening))(?:\ \w+){{0,2}}\W*$
    | (?:yes|yeah|yep|no|nope|oh|well|sure|ok|okay|of\ course|certainly|absolutely|no\ problem
        |no\ worries|unfortunately|however|but|(?:good|great)\ news|best|(?:best\ |kind\ )?regards
        |(?:that['’]s\ a\ |what\ a\ )?(?:good|great)\ question|you['’]re\ welcome|sincerely
        |i['’]m\ afraid|as\ an\ ai(?:\ \w+){{0,2}})\W*$
    | (?:(?:that|it|this)(?:['’]?s|\ is|\ sounds|\ must\ be)\ |sounds\ )?
      (?:\w+ly\ |so\ |pretty\ |very\ |a\ )*
      (?:great|cool|awesome|interesting|nice|true|right|amazing|wow|frustrating|annoying
        |good\ (?:point|choice|idea))(?:\ to\ (?:hear|know))?\W*$
    | thank(?:s|\ you)\b(?!\ to\b) | (?:i|we)\ (?:\w+\ )?(?:appreciate|apologi[sz]e|understand)\b
    | (?:(?:i|we){_AM}\ )?(?:so\ |very\ |really\ |truly\ )?sorry\b(?!\ (?:we|you)\b)
    | (?:my\ |our\ )?apologies | (?:i\ |we\ )?hope\ (?:this|that|it|you)\b
    | (?:(?:i|we)(?:{_AM}|['’]d\ be|\ would\ be)\ )?(?:happy|glad|here)\ to\ (?:help|assist)
    | (?:just\ )?let\ (?:me|us)\ know\b | feel\ free\ to\ (?:ask|reach|contact|let)
    | do(?:n['’]t|\ not)\ hesitate | have\ a\ \w+\ (?:day|evening|weekend)
    | (?:if|should)\ you\ (?:have|need)\ (?:any\ )?(?:more\ |other\ |further\ |additional\ )?
      (?:questions|help|assistance|anything)
    | (?:according\ to|based\ on)\ (?:the|our)\ (?:\w+\ ){{0,2}}{_SOURCE}(?:\ provided)?\W*$
    | (?:尊敬的|亲爱的)?(?:用户|客户|顾客|亲)*(?:[您你]好)?[呀啊]?\W*$
    | (?:好的|是的|不是|可以的?|不可以|不行|当然(?:可以)?|没问题|对的?
        |不客气|请放心|请稍[等候]|不过|但是)[哦呢]?\W*$
    | (?:非常|很|十分|实在|真的)?(?:感谢|谢谢|(?:抱歉|对不起|不好意思|遗憾)(?:\W*$|[给让听]))
    | 给[您你](?:带来|造成|添).{{0,8}}(?:不便|麻烦|困扰) | 希望.{{0,12}}(?:帮|有用|满意) | 祝[您你]
    | (?:如果?|若)[您你]?还?(?:有|需要?)(?:任何|其他|其它|更多|别的)*
      (?:问题|疑问|帮助|需要)\W*$
    | (?:欢迎|请)随时 | 很(?:高兴|乐意)(?:为|帮)
    | 我们?(?:非常|很|完全)?理解 | 敬?请[您你]?(?:谅解|理解)
    | 根据(?:我们的|提供的|现有的?)?.{{0,4}}(?:资料|信息|政策|规定|上下文)\W*$
    )""",
    re.IGNORECASE | re.VERBOSE,
)
YES_OR_NO = re.compile(
    r"\b(?:yes|yeah|yep|no|nope|not|sure|ok|okay|of course|certainly|absolutely|true|right)\b"
    "|是的|不是|好的|可以|不行|不能|不会|不用|当然|没问题|^(?:能|会|有|对|是|不|没有)的?[，。！]",
    re.IGNORECASE | re.ASCII,
)
FEELING = re.compile(
    r"""\W*(?:(?:and|but|so)\ )?(?:
      i(?:\ do(?:n['’]?t|\ not)?|\ would|['’]d)?\ (?:\w+ly\ |also\ |just\ )?
      (?:love|like|enjoy|hate|prefer|agree|wish|want)\b
      (?!\ to\ (?:let|tell|inform|confirm|offer|note))
    | i(?:['’]m|\ am)\ (?:not\ )?(?:\w+\ ){0,2}(?:fan|glad|curious|excited)\b(?!\ to\ (?!hear))
    | i(?:['’]ve|\ have)?\ (?:never|always)\ (?:heard|seen|been|tried|wanted|had)\b
    | i\ did(?:n['’]?t|\ not)\ know | my\ favou?rite\b
    | 我(?:个人|也|很|最|不|非常|特别|真的)*(?:喜欢|讨厌)
    )\D*$""",
    re.IGNORECASE | re.VERBOSE,
)
"""What the speaker likes or has tried, which no document could support."""
HEDGE = re.compile(
    r"(?:i (?:do )?(?:know|think|believe|heard)|i['’]m (?:pretty )?sure|please note|note that"
    r"|keep in mind)(?: that)?,? (?!(?:a|of|about|so|how|what)\b)"
    r"|我(?:觉得|认为)|请注意[，：]?",
    re.IGNORECASE,
)
