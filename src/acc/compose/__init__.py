"""The project's Compose files, as stacks and as the services of checks.

Every project loads this much. The rest loads when it is first needed.
"""

from collections.abc import Sequence
from pathlib import Path

from acc.core.config import StackConfig
from acc.git.repository import Repository
from acc.runtimes.protocol import Sidecar

USUAL = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")


def files(root: Path, config: StackConfig) -> list[Path]:
    """By default those that Compose would find, but never in a folder above."""
    if config.files is not None:
        return [root / name for name in config.files]
    main = [root / name for name in USUAL if (root / name).is_file()][:1]
    overrides = [each.with_suffix(f".override.{end}") for each in main for end in ("yml", "yaml")]
    return main + [each for each in overrides if each.is_file()][:1]


async def for_check(
    repository: Repository, config: StackConfig, names: Sequence[str]
) -> list[Sidecar]:
    from acc.compose import definition, sidecars

    return sidecars.of(await definition.load(repository, config, names))
