"""Links between items, by diffusion, by EASE and by similarity; each item keeps its strongest."""

from collections.abc import Callable, Collection

import numpy as np
from scipy import linalg, sparse

from newszoo.keywords.weights import heaviest, row_of_entries, with_values
from newszoo.recommend.clicks import Clicks
from newszoo.recommend.config import RecommendConfig
from newszoo.recommend.diffusion import Graph, Signs, trial
from newszoo.recommend.measures import TOP, list_metrics
from newszoo.recommend.signals import READ, Weights
from newszoo.threads import in_parallel

# Links are learnt from the latest so many clicks, and EASE, whose time is cubic, over the most clicked so many items.
LINKED_CLICKS, EASE_ITEMS, PAGE_ROWS = 2_000_000, 3_000, 500
LOW_WEIGHTS, MASSES = (-1.0, -0.5, 0.0, 0.5, 1.0), (1.0, 0.9, 0.8, 0.6, 0.4)
DAMPING, WALKED_LINKS = 0.5, 30


def tuned_signs(known: Clicks, wanted: Clicks, signs: Signs, config: RecommendConfig) -> Signs:
    """One weight for all low ratings, then λ, then each group's own; a change must be a gain in NDCG."""
    graph, readers, wanted = trial(known, wanted, np.random.default_rng(config.seed))
    fixed = {"low": [[config.low_weight or 0] * 2] * 2, "mass": 1 if config.mass is None else config.mass}
    signs, owners = graph.grouped(signs).model_copy(update=fixed), np.searchsorted(readers, wanted.users)
    if not len(readers):
        return signs

    def best(name: str, values: Collection[object]) -> Signs:
        def ndcg(tried: Signs) -> float:
            return list_metrics(graph.lists(tried, readers, TOP), owners, wanted.items, 1)[f"ndcg_at_{TOP}"]

        options = [signs, *(signs.model_copy(update={name: x}) for x in values if x != getattr(signs, name))]
        return options[int(np.argmax(list(in_parallel(ndcg, options))))]

    tunes_low = config.low_weight is None and not known.liked(signs.liked_from).all()
    signs = best("low", [[[low] * 2] * 2 for low in LOW_WEIGHTS]) if tunes_low else signs
    signs = best("mass", MASSES) if config.mass is None else signs
    for group in range(4 * tunes_low):
        grids = (np.where(np.arange(4).reshape(2, 2) == group, low, signs.low).tolist() for low in LOW_WEIGHTS)
        signs = best("low", list(grids))
    return signs


def fit_weights(
    clicks: Clicks,
    shape: tuple[int, int],
    signs: Signs,
    names: Collection[str],
    config: RecommendConfig,
    follows_time: bool,
) -> Weights:
    latest = clicks.take(slice(-LINKED_CLICKS, None)) if clicks.times.any() else clicks
    order = np.argsort(latest.users, kind="stable")
    # The work grows with the square of a reader's clicks.
    later = np.bincount(latest.users).cumsum()[latest.users[order]] - np.arange(len(order))
    graph = Graph(latest.take(np.sort(order[later <= READ])), shape)
    signs, methods = graph.grouped(signs), {"diffusion": _diffusion, "ease": _ease}
    methods["neighbours"] = _pearson if config.similarity == "pearson" else _random_walk
    links = {name: methods[name](graph, signs, config.links).sorted_indices() for name in names}
    likes = np.bincount(latest.items, latest.liked(signs.liked_from), shape[1])
    return Weights(signs, links, Graph(latest, shape).degrees[1], likes, follows_time)


def _strongest(count: int, rows_of: Callable[[slice], sparse.csr_array], most: int) -> sparse.csr_array:
    """By size, of either sign, and with no link from an item to itself."""

    def page(start: int) -> sparse.csr_array:
        rows = rows_of(slice(start, start + PAGE_ROWS))
        rows.data[rows.indices == row_of_entries(rows) + start] = 0
        rows.eliminate_zeros()
        entries = sparse.csr_array((abs(rows.data), np.arange(rows.nnz), rows.indptr), (rows.shape[0], rows.nnz + 1))
        kept = heaviest(entries, most)
        return sparse.csr_array(
            (rows.data[kept.indices], rows.indices[kept.indices], kept.indptr), rows.shape, np.float32
        )

    return sparse.vstack(list(in_parallel(page, range(0, count, PAGE_ROWS))), "csr")


def _diffusion(graph: Graph, signs: Signs, most: int) -> sparse.csr_array:
    _, out, back = graph.factors(signs)
    return _strongest(graph.shape[1], lambda rows: out[rows] @ back, most)


def _ease(graph: Graph, signs: Signs, most: int) -> sparse.csr_array:
    """Ridge regression of each item's likes on what else was read, with the item's own column left out."""
    chosen = np.sort(np.argsort(-graph.degrees[1], kind="stable")[:EASE_ITEMS])
    read, liked = (each[:, chosen] for each in (graph.matrix(), graph.matrix(graph.clicks.liked(signs.liked_from))))
    gram = (read.T @ read).toarray()
    gram[np.diag_indices_from(gram)] += 10 + 5 * np.count_nonzero(graph.degrees[0]) ** 0.5
    inverse = linalg.inv(gram, overwrite_a=True)
    weights = inverse @ (read.T @ liked).toarray()
    weights -= inverse * (weights.diagonal() / inverse.diagonal())
    links = sparse.coo_array(_strongest(len(chosen), lambda rows: sparse.csr_array(weights[rows]), most))
    return sparse.csr_array((links.data, (chosen[links.row], chosen[links.col])), (graph.shape[1],) * 2)


def _pearson(graph: Graph, signs: Signs, most: int) -> sparse.csr_array:
    """Of two items' ratings over all readers, with 0 where there is none. Only positive ones make neighbours.

    A link is the correlation times the spread of the item that it leads to, as in a prediction from z-scores.
    """
    ratings = graph.clicks.ratings
    ratings = np.ones_like(ratings) if np.isnan(ratings).any() else ratings - min(ratings.min() - 1, 0)
    values, readers = graph.matrix(ratings), np.count_nonzero(graph.degrees[0])
    by_item, means = sparse.csr_array(values.T), values.sum(axis=0) / readers
    spreads = np.sqrt((values.power(2).sum(axis=0) / readers - means**2).clip(1e-9))

    def rows_of(rows: slice) -> sparse.csr_array:
        products = by_item[rows] @ values
        own, other = row_of_entries(products) + rows.start, products.indices
        correlations = (products.data / readers - means[own] * means[other]) / (spreads[own] * spreads[other])
        # Two items with one reader each would be perfectly alike.
        fewest = np.minimum(graph.degrees[1][own], graph.degrees[1][other])
        return with_values(products, correlations.clip(0, 1) * fewest / (fewest + 10) * spreads[other])

    return _strongest(graph.shape[1], rows_of, most)


def _random_walk(graph: Graph, signs: Signs, most: int) -> sparse.csr_array:
    """PageRank that restarts at the item, cut off after three steps through readers."""
    step = _diffusion(graph, signs.model_copy(update={"mass": 1, "low": [[1, 1]] * 2}), most)
    short = walk = heaviest(step, WALKED_LINKS)
    for links in (WALKED_LINKS, most):
        walk = _strongest(graph.shape[1], lambda rows, on=walk: step[rows] + DAMPING * short[rows] @ on, links)  # type: ignore[misc]
    return walk
