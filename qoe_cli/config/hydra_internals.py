"""The private parts of Hydra that qoe uses. They are why pyproject.toml holds Hydra below 1.4."""

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path

__all__ = ["Callbacks", "ConfigLoaderImpl", "create_config_search_path"]
