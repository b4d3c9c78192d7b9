"""Words that say little of a text's subject. They are never keywords, and carry no weight in a text's vector."""

_CHINESE = """
的 地 得 了 着 过 是 在 有 和 与 及 或 而 但 也 都 就 还 又 再 才 更 最 很 太 把 被 让 给 对 向 从 到 于 以 为 因 由
等 之 其 此 该 这 那 各 每 某 我 你 您 他 她 它 谁 吗 呢 吧 啊 呀 不 没 未 已 将 会 能 可 要 并 且 则 即 若 所 个 些
上 下 中 里 时 后 前 说 称 据 来 去 我们 你们 他们 她们 它们 咱们 自己 大家 别人 这个 那个 这些 那些 这样 那样 这种
那种 这里 那里 这么 那么 这次 此次 本次 这是 这一 该项 什么 怎么 怎样 如何 为何 为什么 哪些 哪里 多少 一个 一些 一种
一次 一位 一名 一项 一样 一直 一起 一定 一般 许多 很多 不少 有些 有的 每个 各种 各类 其他 其它 其中 所有 任何 以及
或者 而且 并且 但是 可是 然而 不过 因为 所以 因此 由于 于是 从而 如果 虽然 尽管 即使 只要 只有 只是 无论 不仅 不但
还是 还有 就是 也是 都是 而是 不是 没有 不能 不会 不要 可以 可能 能够 应该 应当 需要 必须 是否 已经 曾经 正在 将要
仍然 依然 终于 甚至 尤其 非常 十分 比较 更加 特别 几乎 大约 左右 等等 对于 关于 根据 按照 通过 经过 随着 为了 除了
作为 成为 来自 之前 之后 之间 之一 以前 以后 以来 以上 以下 此前 此后 此外 另外 同时 随后 然后 当时 现在 目前 当前
如今 今天 昨天 明天 今日 昨日 当天 当日 近日 日前 今年 去年 近年来 时候 期间 方面 有关 相关 进行 予以 加以 得到 表示
认为 指出 告诉 觉得 据悉 据了解 记者 报道 日电 编辑
"""
_ENGLISH = """
a about above across after again against ago all almost along already also although always am among an and another
any anyone anything are aren around as at back be became because become been before being below between both but by
can cannot could couldn d did didn do does doesn doing don done down during each either else even ever every few for
from further get gets got had hadn has hasn have haven having he her here hers herself him himself his how however i
if in including instead into is isn it its itself just last least less like ll m made make many may me might more most
mr mrs ms much must my myself neither never new next no nor not now of off often on once one only onto or other others
our ours out over own per rather re really s said same say saying says several she should shouldn since so some
someone something still such t than that the their theirs them themselves then there these they this those though
three through thus to today told too toward towards two under until up upon us ve very via was wasn we well were weren
what when where whether which while who whom whose why will with within without would wouldn yesterday yet you your
"""
STOP_WORDS = frozenset((_CHINESE + _ENGLISH).split())
