from tests.support.browser import browser, chromium
from tests.support.stack_bed import engine, postgres, shop

__all__ = ["browser", "chromium", "engine", "postgres", "shop"]
