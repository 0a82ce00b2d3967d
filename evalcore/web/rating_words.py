"""What the raters' pages say, in English and Chinese."""

from evalcore.settings.criteria import Language

_WORDS = {
    "queue": ("Your queue", "你的评审任务"),
    "greeting": ("Hello, {name}", "{name}，你好"),
    "purpose": (
        "Read each answer and rate it by the guidelines. Every rating is saved as you give it, "
        "so you can stop at any time.",
        "请阅读每条回答，并按评分标准打分。每次打分都会立即保存，可以随时中断。",
    ),
    "no_reviews": ("Nothing to rate yet", "暂时没有评审任务"),
    "no_reviews_why": (
        "Reviews appear here when you are asked to take part. Your link stays the same.",
        "有新的评审邀请你参加时，会显示在这里。你的链接不变。",
    ),
    "standing": ("{done:,} rated, {left:,} to go", "已评 {done:,} 条，还剩 {left:,} 条"),
    "start": ("Start", "开始"),
    "continue": ("Continue", "继续"),
    "open": ("Open", "查看"),
    "practice": ("Practice {number} of {total}", "练习 {number}/{total}"),
    "practice_why": (
        "This one does not count. Rate it, then compare with the agreed ratings.",
        "练习不计入结果。打分后可以对照参考评分。",
    ),
    "practice_same": ("You gave the agreed rating on every criterion.", "每一项都与参考评分一致。"),
    "practice_differs": ("You differed on {names}.", "与参考评分不同的项：{names}。"),
    "comma": (", ", "、"),
    "agreed": ("agreed", "参考"),
    "yours": ("yours", "你的"),
    "question": ("Question", "问题"),
    "conversation": ("Conversation", "对话"),
    "system": ("System", "系统"),
    "user": ("User", "用户"),
    "assistant": ("Assistant", "助手"),
    "context": ("Context", "参考资料"),
    "answer": ("Answer to rate", "待评回答"),
    "reference": ("Reference answer", "参考答案"),
    "empty": ("(empty)", "（空）"),
    "worst": ("worst", "最差"),
    "best": ("best", "最好"),
    "comment": ("Comment (optional)", "备注（可不填）"),
    "next": ("Next", "下一条"),
    "check": ("Check", "对照"),
    "skip": ("Skip", "跳过"),
    "back": ("Back", "上一条"),
    "saving": ("Saving…", "正在保存…"),
    "saved": ("Saved", "已保存"),
    "unsaved": ("Not saved yet. Trying again…", "尚未保存，正在重试…"),
    "refused": ("Not saved. Reload the page.", "未能保存，请刷新页面。"),
    "key_rate": ("rate", "打分"),
    "key_move": ("criterion", "切换评分项"),
    "key_comment": ("comment", "备注"),
    "key_leave": ("leave the comment", "退出备注"),
    "finished": ("All done. Thank you!", "全部完成，谢谢！"),
    "finished_why": (
        "You rated {done:,} in this review, and it needs no more from you.",
        "你在本次评审中评了 {done:,} 条，已没有需要你评的条目。",
    ),
    "skipped": ("Return to the {skipped:,} you skipped", "查看跳过的 {skipped:,} 条"),
    "sign_out": ("Sign out", "退出"),
}

WORDS: dict[Language, dict[str, str]] = {
    "en": {key: english for key, (english, _) in _WORDS.items()},
    "zh": {key: chinese for key, (_, chinese) in _WORDS.items()},
}


def preferred_language(accept_language: str) -> Language:
    """Return whichever of ours a browser lists first. Browsers list in order of preference."""
    for tag in accept_language.lower().split(","):
        for language in WORDS:
            if tag.strip().startswith(language):
                return language
    return "en"
