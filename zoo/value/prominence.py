"""Well-known people and bodies."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from newszoo.text.numbered import Numbered
from newszoo.text.words import Segmenter
from newszoo.value.lexicon import Lexicon

_RANKS = {
    0.8: "总书记|国家主席|总统|总理|首相|国王|女王|教皇|党中央|中共中央|政治局|国务院|中央军委|全国人大|联合国|白宫"
    "|President|Prime Minister|Pope|White House|United Nations|Supreme Court|Kremlin",
    0.5: "副总理|副总统|国务委员|国务卿|委员长|部长|外长|省委书记|省长|议长|全国政协|最高法|最高检|央行"
    "|中国人民银行|发改委|卫健委|证监会"
    "|外交部|国防部|公安部|教育部|财政部|商务部|交通运输部|应急管理部|工信部|科技部|农业农村部|生态环境部|民政部|水利部"
    "|世卫组织|世界卫生组织|欧盟|北约|美联储|国际奥委会"
    "|Vice President|Secretary|Senate|Senator|Congress|Governor|Pentagon|Federal Reserve|NATO|European"
    " Union|FBI|F.B.I",
    0.3: "市委书记|市长|大使|院士|诺贝尔奖|奥运冠军|世界冠军|董事长|首席执行官|影帝|影后|Mayor|Ambassador|CEO"
    "|Nobel|Rep.",
}
_OFFICES = Lexicon(_RANKS)
_LATIN_NAME = re.compile(r"(?<=[a-z,.] )[A-Z][a-z]+(?: [A-Z][a-z]+){1,2}\b")
_PERSON = re.compile(
    "^[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭习毛莫汪]..$"
)
_BODY = re.compile("^(?:中国|中央|国家|国际|世界|全国|联合国)..|..(?:大学|银行|集团|党|队)$")
_SHAPES = {"nr": _PERSON, "nrfg": _PERSON, "nrt": re.compile(".."), "nt": _BODY}
_NO_NAME = re.compile("[社网报台赛化周江潮口]$|^(?:令人|科普|勾勒|二十大|商业银行|理工大学|国家队|黄金)")
# A name that the segmenter's dictionary holds is well known, but of what standing is not known.
KNOWN_NAME, LEAD_CHARACTERS, MOST_NAMES = 0.2, 150, 8
_SEGMENTER = Segmenter()


@lru_cache(1 << 16)
def _is_name(word: str) -> bool:
    """The dictionary takes many plain words for names, so each kind must look the part too."""
    shape = len(word) > 1 and _SHAPES.get(_SEGMENTER.part_of_speech(word) or "")
    return bool(shape and shape.search(word) and not _NO_NAME.search(word))


def _known_names(texts: list[str]) -> Iterator[list[str]]:
    names = Numbered.cut(texts, _SEGMENTER).only(_is_name)
    words = [names.terms[at] for at in names.ids.tolist()]
    return (words[start:stop] for start, stop in pairwise(names.starts.tolist()))


def prominence(titles: Sequence[str], bodies: Sequence[str], in_chinese: Sequence[bool]) -> list[dict[str, Any]]:
    """What the headline names counts in full, and what only the lead names for less."""
    leads = [body[: LEAD_CHARACTERS * (1 if x else 4)] for body, x in zip(bodies, in_chinese, strict=True)]
    rows, factors = list(zip(leads, titles, in_chinese, strict=True)), []
    known = _known_names([text for lead, title, is_chinese in rows if is_chinese for text in (lead, title)])
    for lead, title, is_chinese in rows:
        weights = dict[str, float]()
        found = (next(known), next(known)) if is_chinese else (_LATIN_NAME.findall(lead), [])
        for text, names, share in zip((lead, title), found, (0.7, 1.0), strict=True):
            weights |= dict.fromkeys(names, KNOWN_NAME * share)
            for office, weight in _OFFICES.find(text):
                weights[office] = share * weight
        names = sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_NAMES]
        # Each further name adds less.
        score = 1 - math.prod([1 - weights[name] * 0.6**at for at, name in enumerate(names)])
        factors.append({"score": round(score, 4), "names": names})
    return factors
