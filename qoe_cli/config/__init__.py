"""From typed KEY=VALUE words to checked settings. All that knows how Hydra composes a config is here.

overrides  reads the words              compose   turns them into one flat config per job
registry   finds and builds components  settings  checks a config, and builds all its parts
flat       says what a flat config is
"""

from qoe_cli.moved import names_moved_from

__getattr__ = names_moved_from(__name__)
