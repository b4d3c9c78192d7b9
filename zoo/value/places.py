"""The places that a text names, and how near they are to an audience."""

import re
from collections.abc import Iterable

from newszoo.value.lexicon import Lexicon

# Each province, and then its chief cities. Names that are common words, such as 朝阳 and 安康, are left out.
_CHINA = """
北京 beijing 海淀 | 上海 shanghai 浦东 | 天津 tianjin | 重庆 chongqing | 香港 | 澳门 macau | 台湾 taiwan 台北 高雄
台中 花莲 | 河北 石家庄 唐山 秦皇岛 邯郸 邢台 保定 张家口 承德 沧州 廊坊 衡水 雄安 | 山西 太原 大同 阳泉 长治 晋城
朔州 晋中 运城 忻州 临汾 吕梁 | 内蒙古 呼和浩特 包头 乌海 赤峰 通辽 鄂尔多斯 呼伦贝尔 | 辽宁 沈阳 大连 鞍山 抚顺 本溪
丹东 锦州 营口 阜新 辽阳 盘锦 铁岭 葫芦岛 | 吉林 长春 四平 辽源 通化 松原 白城 延边 | 黑龙江 哈尔滨 齐齐哈尔 鸡西
鹤岗 大庆 伊春 佳木斯 牡丹江 黑河 绥化 | 江苏 南京 nanjing 无锡 徐州 常州 苏州 南通 连云港 淮安 盐城 扬州 镇江 泰州
宿迁 昆山 | 浙江 杭州 hangzhou 宁波 温州 嘉兴 湖州 绍兴 金华 衢州 舟山 台州 丽水 义乌 | 安徽 合肥 芜湖 蚌埠 淮南
马鞍山 淮北 铜陵 安庆 黄山 滁州 阜阳 宿州 六安 亳州 池州 宣城 | 福建 福州 厦门 莆田 三明 泉州 漳州 南平 龙岩 宁德 |
江西 南昌 景德镇 萍乡 九江 新余 鹰潭 赣州 吉安 宜春 抚州 上饶 | 山东 济南 青岛 淄博 枣庄 东营 烟台 潍坊 济宁 泰安
威海 临沂 德州 聊城 滨州 菏泽 | 河南 郑州 开封 洛阳 平顶山 安阳 鹤壁 新乡 焦作 濮阳 许昌 漯河 三门峡 南阳 商丘 信阳
周口 驻马店 | 湖北 武汉 wuhan 黄石 十堰 宜昌 襄阳 鄂州 荆门 孝感 荆州 黄冈 咸宁 随州 恩施 | 湖南 长沙 株洲 湘潭 衡阳
邵阳 岳阳 常德 张家界 益阳 郴州 永州 怀化 娄底 | 广东 广州 guangzhou 深圳 shenzhen 珠海 汕头 佛山 韶关 湛江 肇庆 江门
茂名 惠州 梅州 汕尾 河源 阳江 清远 东莞 潮州 揭阳 | 广西 南宁 柳州 桂林 梧州 北海 防城港 钦州 贵港 玉林 百色 贺州
河池 崇左 | 海南 海口 三亚 三沙 儋州 | 四川 成都 chengdu 自贡 攀枝花 泸州 德阳 绵阳 广元 遂宁 内江 乐山 南充 眉山
宜宾 广安 达州 雅安 巴中 资阳 阿坝 甘孜 凉山 汶川 | 贵州 贵阳 六盘水 遵义 安顺 毕节 铜仁 | 云南 昆明 曲靖 玉溪 保山
昭通 丽江 普洱 临沧 大理 西双版纳 德宏 | 西藏 tibet 拉萨 日喀则 昌都 林芝 那曲 | 陕西 西安 铜川 宝鸡 咸阳 渭南 延安
汉中 榆林 商洛 | 甘肃 兰州 嘉峪关 天水 武威 张掖 平凉 酒泉 庆阳 定西 陇南 | 青海 西宁 玉树 | 宁夏 银川 石嘴山 吴忠
固原 | 新疆 xinjiang 乌鲁木齐 克拉玛依 吐鲁番 哈密 喀什 和田 伊犁 阿克苏
"""
_COUNTRIES = """
美国 america washington 华盛顿 纽约 加州 夏威夷 | 英国 britain london 伦敦 | 法国 france paris 巴黎 | 德国 germany
berlin 柏林 | 俄罗斯 russia moscow 莫斯科 | 乌克兰 ukraine kyiv 基辅 | 日本 japan tokyo 东京 福岛 | 韩国 seoul 首尔 |
朝鲜 pyongyang 平壤 | 印度 india | 巴基斯坦 pakistan | 阿富汗 afghanistan | 伊朗 iran | 伊拉克 iraq | 叙利亚 syria |
以色列 israel | 巴勒斯坦 gaza 加沙 | 沙特 | 土耳其 turkey | 埃及 egypt | 利比亚 libya | 南非 | 尼日利亚 nigeria |
尼日尔 | 肯尼亚 kenya | 埃塞俄比亚 | 苏丹 sudan | 摩洛哥 | 加拿大 canada | 墨西哥 mexico | 巴西 brazil | 阿根廷 |
智利 | 古巴 cuba | 委内瑞拉 venezuela | 澳大利亚 australia 悉尼 | 新西兰 | 意大利 italy | 西班牙 spain | 波兰 poland
| 荷兰 | 瑞士 | 瑞典 | 希腊 greece | 越南 vietnam | 泰国 thailand | 缅甸 myanmar | 老挝 | 柬埔寨 | 菲律宾 philippines
| 马来西亚 malaysia | 新加坡 singapore | 印度尼西亚 indonesia 印尼 | 尼泊尔 nepal | 哈萨克斯坦
"""
CHINA = ("中国", "china", "我国", "全国")
# For each name, the places that hold it, itself first.
_WITHIN: dict[str, tuple[str, ...]] = dict.fromkeys(CHINA, CHINA[:1])
for _groups, _above in ((_CHINA, CHINA[:1]), (_COUNTRIES, ())):
    for _head, *_rest in map(str.split, _groups.split("|")):
        _WITHIN |= {name: (name, _head, *_above) for name in _rest} | {_head: (_head, *_above)}
# 发展中国家 is not about China, nor 上海合作组织 about Shanghai.
_NAMES = Lexicon({True: "|".join(map(str.title, _WITHIN)), False: "发展中国|上海合作组织"}, whole=True)
_SUFFIX = re.compile("(?<=..)(?:省|市|(?:壮族|回族|维吾尔)?自治区|特别行政区|区|县)$")
SAME, INSIDE, SAME_REGION, SAME_COUNTRY, ELSEWHERE = 1.0, 0.9, 0.6, 0.3, 0.05


def named_places(text: str) -> list[str]:
    return list(dict.fromkeys(name for name, is_place in _NAMES.find(text) if is_place))


def own_places(audience: str) -> list[str]:
    """浙江省杭州市 is 杭州, and 杭州市萧山区 both that and 萧山."""
    places = []
    for given in filter(None, map(str.strip, re.split("[,，、;；]", audience))):
        known = [name for name in named_places(given) if not name.isascii()]
        rest = given.rpartition(known[-1])[2].lstrip("省市") if known else given
        places += [*known[-1:], *([_SUFFIX.sub("", rest)] if len(rest) > 1 and not rest.endswith("治区") else [])]
    return places


def nearness(named: Iterable[str], audience: Iterable[str]) -> float:
    """Of the nearest pair. A text that names no place could be from anywhere in the country."""
    best, named = ELSEWHERE, list(named)
    for own in audience:
        around = _WITHIN.get(own.lower(), (own.lower(),))
        for place in named:
            within = _WITHIN.get(place.lower(), (place.lower(),))
            shared = set(within) & set(around)
            if around[0] in shared:
                best = max(best, SAME if within[0] == around[0] else INSIDE)
            elif shared:
                best = max(best, SAME_COUNTRY if shared == {CHINA[0]} and len(within) > 1 else SAME_REGION)
    return best if named else SAME_COUNTRY
