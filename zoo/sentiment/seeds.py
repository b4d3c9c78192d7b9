"""Words whose feeling is plain in any field, from which SO-PMI learns the rest."""

_POSITIVE = """
好 不错 很好 挺好 棒 很棒 赞 点赞 喜欢 满意 优秀 完美 精彩 出色 支持 感谢 谢谢 开心 高兴 愉快 感动 温暖 舒服 方便 值得
推荐 厉害 加油 佩服 漂亮 热情 给力 靠谱 👍 😊 😍 ❤
good great excellent wonderful love loved best nice happy amazing perfect beautiful thanks enjoyed brilliant
"""
_NEGATIVE = """
差 很差 太差 差劲 不好 不行 糟糕 烂 垃圾 失望 讨厌 恶心 生气 愤怒 气愤 后悔 难受 郁闷 无语 可恶 可耻 无耻 恶劣 坑 骗
骗人 不满 投诉 离谱 过分 荒唐 👎 😡 😠 🤮
bad terrible awful horrible hate hated worst poor angry disgusting disappointed disappointing stupid shame useless
"""
SEEDS = {"negative": tuple(_NEGATIVE.split()), "positive": tuple(_POSITIVE.split())}
