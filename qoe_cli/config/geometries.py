"""The spaces that space=auto tries, and what has no meaning in a geometry."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from qoe_cli.catalog.keys import TARGET, Config
from qoe_cli.config.compose import keys_of
from qoe_cli.fitting.model import Method
from qoe_cli.participants.auto import Supported
from qoe_cli.participants.mixture import Mixture
from qoe_cli.regularizers.l2 import L2
from qoe_cli.spaces.auto import BestOf
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.support.errors import InputError


def rivals_of(space: Space, config_dir: Path | None) -> dict[str, Config]:
    """The keys of each, by its name. The Euclidean map is always there, as what they must beat."""
    names = [str(name) for name in space.among if name != "euclidean"] if isinstance(space, BestOf) else []
    rivals = {name: keys_of("space", name, config_dir) for name in names}
    if "hyperbolic" in rivals and f"space.{TARGET}" not in rivals["hyperbolic"]:
        rivals["hyperbolic"]["space.curvature"] = "auto"
    return rivals


def with_geometries(method: Method, rivals: dict[str, Space]) -> Method:
    """A tree grows from a Euclidean map, and the search among geometries begins at one."""
    if isinstance(method.space, BestOf):
        return replace(method, space=Euclidean(), rivals=rivals)
    return method if method.space.has_coordinates else replace(method, space=Euclidean(), tree=method.space)


def require_meaning(method: Method, rivals: dict[str, Space], config: Config) -> None:
    typed = {key: f"{key}={config[key]}" for key in ("space", "regularizer", "participants", "embedding", "fixed_run")}
    space, people = method.space, method.participants
    for name in (name for name, each in rivals.items() if each.needs_levels or isinstance(each, BestOf)):
        raise InputError(f"space.among: {name} is no geometry that a map could have. Leave it out.")
    if method.regularizer.finds_rank and not space.has_rank:
        raise InputError(
            f"{typed['regularizer']} finds a rank, which is not the dimension of {typed['space']}. Use dim=auto."
        )
    if isinstance(space, BestOf) or not space.has_coordinates:
        clashes = {
            "regularizer": not isinstance(method.regularizer, L2),
            "embedding": method.embedding.needs_features,
            "fixed_run": config["fixed_run"],
            "participants": not space.has_coordinates and (people.stretches_axes or isinstance(people, Mixture)),
        }
        lack = "may choose a tree, which has none" if isinstance(space, BestOf) else "has none"
        for key in filter(clashes.get, clashes):
            raise InputError(
                f"{typed[key]} is about the items' coordinates, and {typed['space']} {lack}. Leave one out."
            )
    if people.stretches_axes or isinstance(people, Supported):
        for name, each in ({config["space"]: space} | rivals).items():
            if not _weights_stretch_its_axes(each):
                raise InputError(
                    f"space={name} declares n_axes, but people's weights do not change its distances. Write its "
                    "distance with pairs.sum_over_axes or pairs.gap, or leave n_axes out."
                )


def _weights_stretch_its_axes(space: Space) -> bool:
    """By trial. Otherwise people who differ greatly would be reported as alike."""
    dim = space.fixed_dim or 2 * space.dim_step
    if not (n_axes := space.n_axes(dim)):
        return True
    z, (first, second) = (
        space.project(np.random.default_rng(0).normal(size=(6, space.width(dim)))),
        np.triu_indices(6, 1),
    )
    space = space.fitted({"z": z} | space.parameters())
    plain, *stretched = (
        space.between(z, first, second, each) for each in np.vstack([np.ones(n_axes), 1 + np.eye(n_axes)])
    )
    return not any(np.allclose(each, plain) for each in stretched)
