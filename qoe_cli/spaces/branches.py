"""An unrooted tree as a list of its branches, and how one is grown from distances."""

from typing import NamedTuple

import numpy as np

from qoe_cli.spaces.targets import Targets

# Of the mean distance. A shorter inner branch is none, and its two ends are one node.
SHORTEST = 0.005


class Branches(NamedTuple):
    """A branch sets some items apart from the rest. Two items' distance is the length of the branches between them."""

    members: np.ndarray  # items x branches, true for the items on one side
    lengths: np.ndarray

    def distances(self) -> np.ndarray:
        shared = (self.members * self.lengths) @ self.members.T
        return shared.diagonal()[:, None] + shared.diagonal() - 2 * shared

    @property
    def splits(self) -> list[bytes]:
        """A key for each branch, which is the same in every tree that has it."""
        return [side.tobytes() for side in (self.members != self.members[:1]).T]

    @property
    def is_inner(self) -> np.ndarray:
        """Whether a branch has several items on each side. The others are twigs, which lead to one item."""
        size = self.members.sum(axis=0)
        return np.minimum(size, len(self.members) - size) > 1

    def with_shortest_twig(self, share: float) -> "Branches":
        """The twigs, which come first, all grow alike until the shortest is this share of the mean inner branch."""
        n_items = len(self.members)
        inner, twigs = self.lengths[n_items:][self.is_inner[n_items:]], self.lengths[:n_items]
        added = share * (inner if len(inner) else twigs).mean() - twigs.min()
        return self._replace(lengths=self.lengths + added * (np.arange(len(self.lengths)) < n_items))

    def among(self, is_kept: np.ndarray) -> "Branches":
        """The tree of these items. Branches that now set the same items apart become one."""
        members = self.members[is_kept]
        sides, same = np.unique(members != members[:1], axis=1, return_inverse=True)
        has_items = sides.any(axis=0)
        return Branches(sides[:, has_items], np.bincount(same, self.lengths)[has_items])


def neighbour_joining(distances: np.ndarray) -> Branches:
    """The twigs in the items' order, and then the inner branches (Saitou and Nei, 1987). A length may be negative."""
    n_items, between = len(distances), distances.copy()
    members, lengths, nodes = list(np.eye(n_items, dtype=bool)), np.zeros(2 * n_items - 3), list(range(n_items))
    while (count := len(nodes)) > 3:
        remoteness = between.sum(axis=1) / (count - 2)
        criterion = between - remoteness[:, None] - remoteness
        np.fill_diagonal(criterion, np.inf)
        one, other = sorted(divmod(int(criterion.argmin()), count))
        gap, lean = between[one, other], remoteness[one] - remoteness[other]
        lengths[nodes[one]], lengths[nodes[other]] = (gap + lean) / 2, (gap - lean) / 2
        members.append(members[nodes[one]] | members[nodes[other]])
        # The new node takes the place of the one, and the last node that of the other.
        between[one] = between[:, one] = (between[one] + between[other] - gap) / 2
        between[other], between[:, other] = between[-1], between[:, -1]
        between[other, other], between = 0, between[:-1, :-1]
        nodes[one], nodes[other] = len(members) - 1, nodes[-1]
        nodes.pop()
    lengths[nodes] = between.sum(axis=1) - between.sum() / 4
    return Branches(np.column_stack(members), lengths)


def average_linkage(distances: np.ndarray) -> Branches:
    """In the order of `neighbour_joining`. All items are equally far from the root."""
    from scipy.cluster.hierarchy import linkage

    n_items = len(distances)
    merges, members = linkage(distances[np.triu_indices(n_items, 1)], "average"), list(np.eye(n_items, dtype=bool))
    heights, lengths = np.r_[np.zeros(n_items), merges[:, 2] / 2], np.zeros(2 * n_items - 2)
    for node, joined in enumerate(merges[:, :2].astype(int), n_items):
        lengths[joined] = heights[node] - heights[joined]
        members.append(members[joined[0]] | members[joined[1]])
    # The two branches at the root are one.
    lengths[int(merges[-1, :2].min())] += lengths[-1]
    return Branches(np.column_stack(members[:-2]), lengths[:-1])


def clustered(targets: Targets) -> Branches:
    """Twigs of one length, and a branch for each cluster of average linkage.

    The number of clusters has the lowest Bayesian information criterion. Where the targets miss even the best
    clusters by more than their information says, that is their noise.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    n_items, (first, second) = len(targets.distances), targets.pairs
    wanted, weight = targets.distances[first, second], targets.information[first, second]
    merges, fits = linkage(wanted, "average"), []
    for count in range(2, max(n_items // 2, 2) + 1):
        cluster = fcluster(merges, count, "maxclust") - 1
        pattern = np.eye(cluster.max() + 1, dtype=bool)
        # Pairs of one kind have one distance, so they are fitted by their weighted mean.
        kind = cluster[first] * len(pattern) + cluster[second]
        known, total = (np.bincount(kind, each, pattern.size) for each in (weight, weight * wanted))
        design = np.column_stack([np.full(pattern.size, 2), (pattern[:, None] != pattern).reshape(pattern.size, -1)])
        lengths = np.linalg.lstsq(design.T @ (design * known[:, None]), design.T @ total)[0]
        fits.append((weight @ ((design @ lengths)[kind] - wanted) ** 2 / 2, pattern[cluster], lengths))
    charge = np.log(len(wanted)) * max(1, 2 * min(each[0] for each in fits) / len(wanted))
    _, members, lengths = min(fits, key=lambda each: each[0] + charge * len(each[2]))
    return Branches(np.hstack([np.eye(n_items, dtype=bool), members]), np.r_[np.full(n_items, lengths[0]), lengths[1:]])
