"""What the raters' pages say, in English and Chinese."""

from typing import Any

from fastapi import Request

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
    "sign_in": ("Sign in", "登录"),
    "link": ("Link or token", "链接或令牌"),
    "revoked": (
        "This link was revoked, or replaced by a newer one.",
        "此链接已失效，或已被新的链接取代。请向评审负责人索取新链接。",
    ),
    "to_queue": ("Back to your queue", "返回你的评审任务"),
    "400": ("That did not work", "操作没有成功"),
    "403": ("Not allowed", "无权访问"),
    "404": ("Not found", "页面不存在"),
    "500": ("Something broke", "系统出错了"),
    "503": ("Try again shortly", "请稍后再试"),
}

CHINESE_CAUSES = {
    400: "这次提交的内容没有保存。请返回并刷新页面后重试。",
    403: "你的链接只能打开你自己的评审任务，并且只能在本站页面上提交。",
    404: "你的任务中没有这一页。这项评审或条目可能已被删除。",
    500: "此前已保存的评分不受影响。请告知评审负责人。",
    503: "暂时无法读写数据。此前已保存的评分不受影响。",
}
"""By status. They stand in for a cause, which is in English."""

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


def words_for(request: Request, chosen: Language | None = None) -> dict[str, Any]:
    """Return a template's `language` and its words `t`: as `chosen`, else the browser's."""
    language = chosen or preferred_language(request.headers.get("accept-language", ""))
    return {"language": language, "t": WORDS[language]}
