"""A run's tree, for reading: its distances, its clusters, and the nested form in which it is drawn and exported."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from qoe_cli.spaces.branches import SHORTEST, Branches
from qoe_cli.support.errors import InputError


@dataclass(eq=False)
class Node:
    length: float  # of the branch above it
    support: float  # of that branch, or NaN
    members: np.ndarray  # the numbers of the items below
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        """Each node before its children. A long chain of nodes is no deep recursion."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


@dataclass(frozen=True, eq=False)
class ItemTree:
    """An additive tree. It has no root of its own, so it is hung from the middle of its longest path."""

    items: list[str]
    branches: Branches
    support: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, items: list[str], is_placed: np.ndarray) -> "ItemTree":
        whole = branches_in(table, len(items))
        own, splits = whole.among(is_placed), Branches(whole.members[is_placed], whole.lengths).splits
        # Without some items, several branches may be one. It gets the highest support, which comes last.
        support = {splits[each]: table.support.iloc[each] for each in table.support.fillna(-1).argsort()}
        shares = np.array([support.get(split, np.nan) for split in own.splits])
        return cls(list(np.array(items, object)[is_placed]), own, np.where(own.is_inner, shares, np.nan))

    def table(self) -> pd.DataFrame:
        """A row for each branch: the `items` below it, its `length`, and the share of resamples that have it."""
        rows = [([self.items[item] for item in node.members], node.length, node.support) for node in self.root.walk()]
        return pd.DataFrame(rows[1:], columns=["items", "length", "support"])

    def newick(self) -> str:
        """With each inner branch's support, in per cent, as the label of the node below it."""
        texts: dict[Node, str] = {}
        for node in reversed(list(self.root.walk())):
            label = "" if np.isnan(node.support) else f"{100 * node.support:.0f}"
            below = ",".join(f"{texts.pop(child)}:{child.length:.6g}" for child in node.children)
            texts[node] = f"({below}){label}" if node.children else _quoted(self.items[node.members[0]])
        return texts[self.root] + ";\n"

    def cut(self, k: int | None = None) -> pd.Series:
        """Each item's cluster, from 1, once the `k` - 1 longest inner branches that part any items are cut.

        Without `k`, the clusters are those below the root, which for space=clusters are the fitted ones.
        """
        cluster, nodes = np.zeros(len(self.items), int), self.root.children
        if k is not None:
            members, lengths = self.branches
            is_real = self.branches.is_inner & (lengths > self._shortest)
            nodes = [Node(0, 0, np.flatnonzero(members[:, each])) for each in np.argsort(-lengths) if is_real[each]]
        for node in nodes:
            parted = pd.factorize(2 * cluster + np.isin(np.arange(len(cluster)), node.members))[0]
            cluster = parted if k is None or parted.max() < k else cluster
        if k is not None and k != cluster.max() + 1:
            most = f" Its inner branches give at most {cluster.max() + 1}." * (k > 0)
            raise InputError(f"This tree cannot be cut into {k} clusters.{most}")
        return pd.Series(cluster + 1, pd.Index(self.items, name="item"), name="cluster")

    @cached_property
    def root(self) -> Node:
        (members, lengths), n_items = self.branches, len(self.items)
        sides, is_kept = members != self._side_of_root(), ~self.branches.is_inner | (lengths > self._shortest)
        nodes = [Node(lengths[n], self.support[n], np.flatnonzero(sides[:, n])) for n in np.flatnonzero(is_kept)]
        root = Node(0.0, np.nan, np.arange(n_items))
        parent = np.full(n_items, root)
        for node in sorted(nodes, key=lambda node: -len(node.members)):
            parent[node.members[0]].children.append(node)
            parent[node.members] = node
        return root

    @property
    def _shortest(self) -> float:
        return SHORTEST * float(self.branches.distances().mean())

    def _side_of_root(self) -> np.ndarray:
        """For each branch. The root is the inner node that is nearest to the middle of the longest path."""
        (members, lengths), distances = self.branches, self.branches.distances()
        start, end = np.unravel_index(distances.argmax(), distances.shape)
        path = np.flatnonzero(members[start] != members[end])
        path = path[np.argsort((members[:, path] == members[start, path]).sum(axis=0))]
        n_passed = 1 + abs(lengths[path].cumsum()[:-1] - distances.max() / 2).argmin()
        return members[start] != np.isin(np.arange(len(lengths)), path[:n_passed])


def branches_in(table: pd.DataFrame, n_items: int) -> Branches:
    members = np.zeros((n_items, len(table)), bool)
    members[np.concatenate(list(table["members"])), np.arange(len(table)).repeat(table["members"].map(len))] = True
    return Branches(members, table.length.to_numpy())


def _quoted(name: str) -> str:
    """In Newick, an underscore outside quotes stands for a space."""
    return name if re.fullmatch(r"[A-Za-z0-9.\-]+", name) else "'" + " ".join(name.replace("'", "''").split()) + "'"
