"""From typed KEY=VALUE words to checked settings. All that knows Hydra is here."""
