"""Words that mark a story as interesting, and in English as bad news."""

import math
import re
from typing import Any

from newszoo.value.lexicon import Lexicon

_KINDS = {
    "unusual": "首次|首个|首例|首座|首款|首位|罕见|史上|破纪录|新纪录|创纪录|新高|之最|最大|突破|新发现|意外|竟|竟然"
    "|离奇|神秘|first-ever|for the first time|rare|record|largest|breakthrough|surprise|mystery|bizarre",
    "human": "感人|暖心|感动|奇迹|获救|救人|见义勇为|团圆|寻亲|走红|爆红|网红|热议|刷屏|大熊猫|萌|婚礼|明星|夺冠|金牌"
    "|绝杀|rescue|rescued|miracle|reunited|viral|celebrity|wedding|champion|hero|puppy",
    "contested": "冲突|争议|抗议|质疑|对峙|怒斥|起诉|丑闻|曝光|反转|辞职|弹劾|政变|制裁|clash|clashes|protest|protests"
    "|controversy|feud|sues|scandal|resign|resigns|impeach|impeached|impeaches|impeaching|impeachment|coup|sanctions",
}
_INTEREST = Lexicon(_KINDS, any_case=True, whole=True)
_BAD_NEWS = re.compile(
    r"\b(?:kill(?:s|ed|ing)|murder\w*|dead|death toll|injur(?:ed|ies)|wounded|victims?|shoot(?:ing|er)s?"
    r"|gunman|stabb\w+"
    r"|crash(?:es|ed)?|explosions?|blast|bomb(?:ing|er)s?|(?:wild)?fires?|blaze|earthquakes?|quake|flood(?:s|ing)?|hurricane"
    r"|tornado|landslide|collapsed?|derail\w*|evacuat\w+|terror\w*|arrest(?:s|ed)?|police|charged|indict\w+|convicted|guilty"
    r"|sentenced|fraud|brib\w+|corruption|scandal|embezzl\w+|abuse|assault\w*|rape[ds]?|kidnap\w*|robbery|outbreak|poison\w*)\b",
    re.I,
)


def interest(title: str, lead: str) -> dict[str, Any]:
    """The unusual, the human and the contested each count once, and for more in the headline."""
    firsts = dict[str, tuple[str, float]]()
    for text, left in ((title, 0.45), (lead, 0.7)):
        for word, kind in _INTEREST.find(text):
            firsts.setdefault(kind, (word, left))
    cues = dict(firsts[kind] for kind in _KINDS if kind in firsts)
    return {"score": round(1.0 - math.prod(cues.values()), 4), "cues": list(cues)}


def bad_news_in_english(title: str, lead: str) -> float:
    """A count of distinct words, as no English news that may be shipped was there to learn from."""
    in_title, in_lead = (len({word.lower() for word in _BAD_NEWS.findall(text)}) for text in (title, lead))
    return 1 - 0.97 * 0.45**in_title * 0.7**in_lead
