"""A module for each language whose projects `acc init` can set up."""

from acc.onboarding.ecosystems import go, node, python, rust
from acc.onboarding.recipe import Ecosystem

ECOSYSTEMS: tuple[Ecosystem, ...] = (python, node, go, rust)
