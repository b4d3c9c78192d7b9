"""An article's sentences, and the parts of it that are not news."""

import re

# A full stop ends a sentence before a space, unless it closes an initial or a title.
SENTENCE = re.compile(
    r"\S(?:[^。！？!?.\n]++|\.(?![\"'”’)]*\s)|(?<=\b[A-Z])\.|(?<=\b(?:Mr|Ms|Dr|St|Jr))\.|(?<=\b(?:Mrs|Sen|Rep|Gov))\.)*+"
    r"[。！？!?.]*[”’」』）)]*(?:[\"'](?!\w))?"
)
# A line that opens with one of these is a credit or an advertisement.
_FURNITURE = re.compile(
    r"^[\W_]{0,3}(?:责任编辑|责编|编辑[:：]|原标题|来源[:：]|版权|免责声明|声明[:：]|广告\W|推广\W|点击|扫码|扫描|长按|欢迎关注|更多精彩"
    r"|相关阅读|延伸阅读|(?i:advertisement|click here|sign up|subscribe|read more|follow us|copyright))"
    r".{0,200}$",
    re.M,
)
# Agency, place, date and reporter, in front of the first sentence.
DATELINE = re.compile(
    r"\s*(?:[【\[][^】\]\n]{1,20}[】\]])?(?:[^\W\d]{2,16} ?(?:\d{1,2}月\d{1,2}日|[一二三四五六七八九十月]+日) ?[电讯]"
    r"|[^\W\d]{1,8}[社网报](?:讯|消息|专电))?[\s:：]*(?:题[:：].*\n)?(?:[(（][^)）\n]{0,60}[)）])?[\s:：]*"
    r"(?:[A-Z][A-Z .,]{3,30}(?:\(\w+\) )?[—–-]+ )?"
)


_COLUMN = re.compile(r"(?<=[\u3400-\u9fff”》！？])[（(][\u3400-\u9fff\d·•“”]{2,30}[)）](?=\s|$)")


def headline(title: str) -> str:
    """Without the name of its standing column, as in 标题（今日谈）."""
    return _COLUMN.sub("", title)


def without_furniture(body: str) -> str:
    return _FURNITURE.sub("", body)


def after_dateline(body: str) -> int:
    """Where the report itself begins."""
    found = DATELINE.match(body)
    return found.end() if found else 0
