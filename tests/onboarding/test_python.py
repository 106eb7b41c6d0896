import shutil

import pytest

SED = shutil.which("sed")
PYTEST = {"tests/test_a.py": "import shop\ndef test_a():\n    assert shop.OWN\n"}
CASE = """import unittest, shop
class Case(unittest.TestCase):
    def test_a(self):
        self.assertTrue(shop.OWN)
"""
PROJECT = '[project]\nname = "shop"\nversion = "1"\n'
BUILD = '[build-system]\nrequires = ["hatchling", "hatch-vcs"]\n'


def steps(spec):
    return [step.strip() for step in spec.prepare.split("&&")]


@pytest.mark.parametrize("package", ["shop/__init__.py", "src/shop/__init__.py"])
@pytest.mark.parametrize(
    ("tests", "runner", "ran"),
    [
        (PYTEST, "pytest", "1 passed"),
        ({"test_a.py": CASE}, "unittest", "Ran 1 test"),
        ({"tests/__init__.py": "", "tests/test_a.py": CASE}, "unittest", "Ran 1 test"),
        ({"tests/test_a.py": CASE}, "unittest discover -s tests", "Ran 1 test"),
        # unittest would find nothing in these, and pass.
        ({"tests/a_test.py": CASE}, "pytest", "1 passed"),
        ({"tests/a/test_a.py": CASE, "tests/b/test_b.py": CASE}, "pytest", "2 passed"),
    ],
)
def test_the_command_really_runs_the_tests(bench, package, tests, runner, ran):
    bench.real_python()
    command = bench.check({package: "OWN = True", **tests}).command
    assert command.removesuffix(" $PYTEST_JUNIT").endswith(f"python3 -m {runner}")
    result = bench.run(command)
    assert result.returncode == 0
    assert ran in result.stdout + result.stderr


def test_own_source_wins_over_an_installed_release(bench):
    bench.real_python()
    files = {
        "pyproject.toml": PROJECT.replace("shop", "msgspec"),
        "src/msgspec/__init__.py": "OWN = True",
        "tests/test_a.py": PYTEST["tests/test_a.py"].replace("shop", "msgspec"),
    }
    spec = bench.check(files)
    assert "1 passed" in bench.run(spec.command).stdout
    assert steps(spec)[-1] == "pip uninstall --yes --quiet msgspec"


def test_no_dependencies_means_no_prepare(bench):
    assert bench.check({"test_a.py": CASE}).prepare == ""


def test_no_tests_means_no_check(bench):
    assert bench.propose({"pyproject.toml": PROJECT, "shop.py": ""}).checks.required == {}


def test_django(bench):
    assert bench.check({"manage.py": "", "app/tests.py": ""}).command == "python3 manage.py test"


@pytest.mark.parametrize(
    ("files", "step", "inputs"),
    [
        *(
            ({name: "a", "docs/requirements.txt": "b"}, f"pip install -r {name}", (name,))
            for name in ("requirements.txt", "requirements.dev.txt", "test-requirements.txt")
        ),
        (
            {"requirements/test.txt": "-r ../pins.txt", "pins.txt": "", "requirements/dev.txt": ""},
            "pip install -r requirements/test.txt",
            ("requirements/test.txt", "pins.txt"),
        ),
        (
            {"pyproject.toml": PROJECT + "optional-dependencies = {test = ['a'], dev = ['b']}"},
            "uv pip install -p ~/.local -r pyproject.toml --extra test",
            ("pyproject.toml",),
        ),
        (
            {"pyproject.toml": "[dependency-groups]\ndev = ['a']\ndocs = ['b']"},
            "uv pip install -p ~/.local --group dev",
            ("pyproject.toml",),
        ),
        (
            {"pyproject.toml": PROJECT + "[dependency-groups]\ntests = ['a']", "uv.lock": ""},
            "uv sync --frozen --inexact --no-install-workspace --group tests",
            ("pyproject.toml", "uv.lock"),
        ),
        (
            {"pyproject.toml": "[tool.poetry.group.test]\noptional = true", "poetry.lock": ""},
            "poetry install --no-root --with test",
            ("pyproject.toml", "poetry.lock"),
        ),
        (
            {"setup.py": "A = ['a>1']\nsetup(install_requires=A, extras_require={'test': ['b']})"},
            "pip install 'a>1' b",
            (),
        ),
        (
            {"setup.cfg": "[options]\ninstall_requires =\n a\n[options.extras_require]\ndev = b"},
            "pip install a b",
            (),
        ),
        (
            {"tox.ini": "[testenv]\ndeps =\n a\n py38: b\n -r{toxinidir}/x"},
            "pip install a",
            (),
        ),
    ],
)
def test_dependencies_install_without_the_source(bench, files, step, inputs):
    spec = bench.check(PYTEST | files)
    assert any(line.endswith(step) for line in steps(spec))
    assert spec.prepare_inputs == inputs


def test_requirements_lose_only_the_lines_that_name_the_project(bench):
    requirements = "-e .[test]\n.\nsix\n-e ./ # us\ndots.in.name\n"
    spec = bench.check(PYTEST | {"requirements.txt": requirements})
    (edit,) = (step for step in steps(spec) if step.startswith("sed "))
    # Without -i, which BSD sed spells another way.
    result = bench.run(edit.replace("sed", SED, 1).replace(" -i ", " "))
    assert result.stdout == "six\ndots.in.name\n"


def test_setup_py_is_never_run(bench):
    bench.real_python()
    bench.check(PYTEST | {"setup.py": "open('ran', 'w')\nsetup(install_requires=read())"})
    assert not (bench.root / "ran").exists()
    assert "setup.py computes its dependencies" in bench.missing


def test_credentials_in_a_dependency_are_not_copied(bench):
    bench.check(PYTEST | {"setup.py": "setup(install_requires=['a @ https://me:hunter2@x.test'])"})
    assert "hunter2" not in bench.text + bench.found + bench.missing
    assert "was left out" in bench.missing


def test_a_package_that_reads_its_metadata_is_installed_but_only_in_a_check(bench):
    bench.real_python()
    bench.script("pip", 'echo "pip $* at $SETUPTOOLS_SCM_PRETEND_VERSION"; exit 3')
    source = {"shop/__init__.py": "import importlib.metadata\nOWN = True"}
    spec = bench.check(PYTEST | source | {"pyproject.toml": PROJECT + BUILD})
    assert "pip wheel --wheel-dir ~/wheels editables hatchling hatch-vcs" in steps(spec)
    assert "1 passed" in bench.run(spec.command).stdout
    in_check = bench.run(f"export HOME=/home/check; {spec.command}")
    assert (in_check.returncode, in_check.stdout) == (3, "pip install -q --no-deps -e . at 0\n")


def test_a_plain_package_is_not_installed(bench):
    files = PYTEST | {"shop/__init__.py": "", "pyproject.toml": PROJECT + BUILD}
    assert bench.check(files).command == "python3 -m pytest $PYTEST_JUNIT"


@pytest.mark.parametrize(
    ("files", "image"),
    [
        ({}, "python:3.11"),
        ({".python-version": "3.9.18\n"}, "python:3.9"),
        ({"pyproject.toml": PROJECT + "requires-python = '>=3.8'"}, "python:3.11"),
        ({"pyproject.toml": PROJECT + "requires-python = '>=3.14'"}, "python:3.14"),
        ({"pyproject.toml": PROJECT + "requires-python = '>=3.8, <3.11'"}, "python:3.10"),
        ({"pyproject.toml": PROJECT + "requires-python = '~=3.12.0'"}, "python:3.12"),
        ({"pyproject.toml": "tool.poetry.dependencies.python = '^3.10'"}, "python:3.11"),
    ],
)
def test_the_image_is_the_users_version_if_the_project_allows_it(bench, files, image):
    bench.tool("python3", {"base_prefix": "11 True /usr"})
    assert bench.check(PYTEST | files).image == image


def test_bubblewrap_gets_an_interpreter_that_is_new_enough(bench):
    bench.runtimes = {"bubblewrap"}
    bench.tool("python3", {"base_prefix": "9 True /usr"})
    bench.tool("python3.13", {"base_prefix": f"13 False {bench.home}/new"})
    spec = bench.check(PYTEST | {"pyproject.toml": PROJECT + "requires-python = '>=3.12'"})
    assert spec.toolchain == (f"{bench.home}/new",)
    assert "python3.13 -m venv ~/.local" in steps(spec)
    assert "Install python3.13-venv" in bench.missing


def test_pips_defaults_give_way_to_a_mirror(bench):
    defaults = {"file_storage_domain": "https://index.test/simple https://files.test"}
    bench.tool("python3", defaults | {"config list": "global.extra-index-url='https://more.test'"})
    assert bench.propose(PYTEST).sandbox.network == ("more.test", "index.test", "files.test")
    bench.tool("python3", defaults | {"config list": ":env:.index-url='https://a:b@mine.test/x'"})
    assert bench.propose().sandbox.network == ("mine.test",)
