import pytest

from acc.core import scope


@pytest.mark.parametrize("glob", ["src/**", "src", "src/", "./src", "/src/**", "./src/*.py"])
def test_the_ways_to_name_a_folder(glob):
    assert scope.outside([glob], ["src/a.py", "docs/a.md"]) == ["docs/a.md"]


@pytest.mark.parametrize("glob", ["**", "*", ".", "*.toml"])
def test_only_its_name_admits_the_settings_file(glob):
    paths = ["acc.toml", "ACC.toml", "sub/acc.toml"]
    assert scope.outside([glob], paths) == ["acc.toml", "ACC.toml"]
    assert scope.outside([glob, "acc.toml"], paths) == []
