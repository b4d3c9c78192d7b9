import numpy as np
import pytest

from newszoo.train.bagging import resampled, reweighted
from newszoo.train.split import hold_out, reprint_groups


def test_reprints_share_a_group_and_boilerplate_joins_nothing():
    story = "市政府今天公布了新的公交线路方案。新线路将在下个月正式开通运营。"
    notice = "本文未经授权不得转载。"
    groups = reprint_groups(
        [
            ("公交新线路下月开通", story + notice),
            ("转载：新线路来了", "据报道。" + story),
            ("公交新线路，下月开通！", ""),
            ("今日要闻", "主队在昨晚的决赛中以三比一战胜了客队。" + notice),
            ("今日要闻", "央行宣布下调存款准备金率零点五个百分点。" + notice),
        ]
    )
    assert groups[0] == groups[1] == groups[2]
    assert len(set(groups)) == 3


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("timed", [False, True])
def test_groups_stay_whole_and_every_category_keeps_rows(seed, timed):
    random = np.random.default_rng(seed)
    strata, groups = random.zipf(2, 400) % 12, random.integers(300, size=400)
    held = hold_out(strata.tolist(), groups, random.random(400) if timed else None, 0.1, random)
    assert not set(groups[held]) & set(groups[~held])
    assert (np.bincount(strata[held], minlength=12) <= np.bincount(strata, minlength=12) / 2).all()
    assert 35 <= held.sum() <= 52


def test_the_latest_rows_are_held_out():
    times = np.r_[np.nan, np.arange(99.0)]
    held = hold_out([0, 1] * 50, np.arange(100), times, 0.1, np.random.default_rng(0))
    assert np.flatnonzero(held).tolist() == list(range(90, 100))


def test_bootstrap_samples():
    counts, weights = (draw(5000, 3, np.random.default_rng(0)) for draw in (resampled, reweighted))
    assert counts.sum(axis=1).tolist() == [5000] * 3
    assert (counts == 0).mean() == pytest.approx(np.exp(-1), abs=0.02)
    assert np.allclose(weights.mean(axis=0), 1)
    assert weights.std() > 0.5
