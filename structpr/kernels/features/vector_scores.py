"""Class scores of feature vectors, and the winners that are beyond doubt."""

import numpy as np

from structpr.kernels.features.vector_pairs import multiply_add
from structpr.kernels.jit import Array, kernel
from structpr.kernels.lanes import Ring, allocate, load, splat, store, width


@kernel
def gaussian_scores(
    ring: Ring, rows: Array, means: Array, factors: Array, ends: Array, peaks: Array, scores: Array
) -> None:
    """scores[i, r] = peaks[r] - ½ ‖factors[r] (rows[i] - means[r])‖², with one row a lane.

    `factors` is (classes, 4q, features), and its rows 4j to 4j + 3 are 0 from column ends[j] on,
    which halves the work for a triangle. With no `ends` it is (classes, 1, features): diagonals.
    """
    n_rows, n_features = rows.shape
    lanes = width(ring)
    tile = allocate(ring, n_features, scores)
    centred = allocate(ring, n_features, scores)
    result = np.empty(lanes)
    for top in range(0, n_rows, lanes):
        for lane in range(lanes):
            row = rows[min(top + lane, n_rows - 1)]
            for f in range(n_features):
                tile[np.uintp(f * lanes + lane)] = row[f]
        for r in range(len(means)):
            mean = means[r]
            factor = factors[r]
            total = splat(ring, 0)
            for f in range(n_features):
                gap = load(ring, tile, f * lanes) - splat(ring, mean[f])
                if len(ends):
                    store(ring, centred, f * lanes, gap)
                else:
                    gap = gap * splat(ring, factor[0, f])
                    total = multiply_add(gap, gap, total)
            for j in range(len(ends)):
                z0 = z1 = z2 = z3 = splat(ring, 0)
                w0 = factor[4 * j]
                w1 = factor[4 * j + 1]
                w2 = factor[4 * j + 2]
                w3 = factor[4 * j + 3]
                for f in range(ends[j]):
                    gap = load(ring, centred, f * lanes)
                    z0 = multiply_add(gap, splat(ring, w0[f]), z0)
                    z1 = multiply_add(gap, splat(ring, w1[f]), z1)
                    z2 = multiply_add(gap, splat(ring, w2[f]), z2)
                    z3 = multiply_add(gap, splat(ring, w3[f]), z3)
                total = total + (z0 * z0 + z1 * z1) + (z2 * z2 + z3 * z3)
            store(ring, result, 0, splat(ring, peaks[r]) - total * splat(ring, 0.5))
            for lane in range(min(lanes, n_rows - top)):
                scores[top + lane, r] = result[lane]


@kernel
def clear_winners(scores: Array, offsets: Array, margin: float, winners: Array) -> int:
    """Each row's greatest scores + offsets, or -1 unless it leads by `margin`, both relatively
    and absolutely. Returns the number of such doubtful rows."""
    doubtful = 0
    for i in range(scores.shape[0]):
        best = -np.inf
        second = -np.inf
        winner = -1
        for r in range(scores.shape[1]):
            score = scores[i, r] + offsets[r]
            winner = r if score > best else winner
            second = max(second, min(best, score))
            best = max(best, score)
        clear = best - second > margin * (1 + abs(best))
        winners[i] = winner if clear else -1
        doubtful += not clear
    return doubtful


@kernel
def walk_tree(
    rows: Array, features: Array, thresholds: Array, children: Array, leaves: Array
) -> bool:
    """The leaf of each row. A node is a leaf if its feature is negative, and otherwise leads to
    children[node, 1] if that feature, as a float32, is above its threshold.

    Returns False for a tree that points backwards or out of bounds, as one from a file may.
    """
    if not len(features):
        return False
    leaves[:] = 0
    for top in range(0, len(rows), 8):  # eight walks at once hide the wait for each node
        walking = True
        while walking:
            walking = False
            for i in range(top, min(top + 8, len(rows))):
                node = np.uintp(leaves[i])
                feature = features[node]
                if feature >= rows.shape[1]:
                    return False
                if feature >= 0:
                    above = np.float32(rows[i, np.uintp(feature)]) > thresholds[node]
                    child = children[node, np.uintp(above)]
                    if child <= leaves[i] or child >= len(features):
                        return False
                    leaves[i] = child
                    walking = True
    return True
