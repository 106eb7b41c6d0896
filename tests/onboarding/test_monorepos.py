import pytest

from acc.core.scope import matching
from acc.onboarding.plan import MAX_PROJECTS
from acc.onboarding.recipe import MAX_MEMBERS

PYTEST = "def test_a(): pass\n"


def node(folder, *needs, test="tap", scripts=(), **fields):
    manifest = {
        "name": folder.rpartition("/")[2],
        "scripts": {"test": test, **dict(scripts)},
        "dependencies": dict.fromkeys(needs, "workspace:*"),
    }
    return {f"{folder}/package.json": manifest | fields}


def workspace(folder=".", **fields):
    return {
        f"{folder}/package.json": fields,
        f"{folder}/pnpm-workspace.yaml": "packages:\n  - 'packages/*' # ours\n  - examples/*\n",
        f"{folder}/pnpm-lock.yaml": "lockfileVersion: '9.0'",
    }


def python(folder, *needs, more=""):
    name = folder.rpartition("/")[2].strip(".") or "root"
    manifest = f'[project]\nname = "{name}"\ndependencies = {list(needs)}\n'
    return {
        f"{folder}/pyproject.toml": f'{manifest}[build-system]\nrequires = ["hatchling"]\n{more}',
        f"{folder}/src/{name}/__init__.py": "",
        f"{folder}/tests/test_a.py": PYTEST,
    }


def checks(bench, files):
    return {spec.name: spec for spec in bench.propose(files).checks.specs()}


def called_for(specs, path):
    return {
        name
        for name, spec in specs.items()
        if not spec.paths or matching(spec.paths, [path]) or matching(spec.prepare_inputs, [path])
    }


def test_projects_are_found_wherever_they_lie(bench):
    files = workspace("js") | node("js/packages/ui") | python("services/api")
    files |= {"services/gate/go.mod": "module m\ngo 1.22\n"}
    files |= {"rs/Cargo.toml": "[workspace]", "rs/a/Cargo.toml": "", "rs/a/src/lib.rs": ""}
    specs = checks(bench, files)
    assert {name: (spec.folder, spec.image.partition(":")[0]) for name, spec in specs.items()} == {
        "ui": ("js", "node"),
        "api": ("services/api", "python"),
        "gate": ("services/gate", "golang"),
        "rs": ("rs", "rust"),
    }
    for spec in specs.values():
        assert all(path.startswith(f"{spec.folder}/") for path in spec.prepare_inputs)
        assert called_for(specs, f"{spec.folder}/packages/ui/new") == {spec.name}


@pytest.mark.parametrize(
    "folder",
    ["examples/a", "a/tests/fixtures/b", "vendor/a", "third_party/a", ".github/a", "a/testdata"],
)
def test_fixtures_examples_and_vendored_code_are_left_out(bench, folder):
    files = workspace() | node("packages/ui") | node(folder) | {f"{folder}/go.mod": ""}
    assert checks(bench, files).keys() == {"ui"}


def test_a_module_named_setup_is_no_project(bench):
    files = python(".") | {"src/root/cli/setup.py": "", "src/root/cli/test_b.py": PYTEST}
    assert checks(bench, files).keys() == {"test"}


def test_the_number_of_projects_is_capped(bench):
    specs = checks(bench, {f"m{n:02}/go.mod": "" for n in range(MAX_PROJECTS + 1)})
    assert len(specs) == MAX_PROJECTS
    assert f"leaves out m{MAX_PROJECTS}" in bench.missing
    assert called_for(specs, f"m{MAX_PROJECTS}/a.go") == specs.keys()


def test_a_large_workspace_gets_one_check(bench):
    files = workspace()
    for n in range(MAX_MEMBERS + 1):
        files |= node(f"packages/p{n}", test="vitest")
    spec = bench.check(files)
    assert (spec.command, spec.reports, spec.paths) == ("pnpm --recursive test", (), ())


def test_namesakes_get_distinct_names(bench):
    files = node("a/api") | node("b/api") | python("b/api") | node(f"{'x' * 50}/Ünï cöde")
    assert checks(bench, files).keys() == {"a-api", "b-api-node", "b-api-python", "n-c-de"}


def test_a_change_calls_for_every_check_that_could_see_it(bench):
    files = workspace() | python("py") | node("packages/base", test="")
    files |= node("packages/lib", "base") | node("packages/app", "lib")
    files |= node("packages/sly") | {"packages/sly/a.ts": "import {a} from 'lib/deep'"}
    files |= node("packages/far") | {"packages/far/a.js": "read('../../py/schema.json')"}
    files |= node("packages/unused", test="")
    specs = checks(bench, files)
    everything = {"lib", "app", "sly", "far", "py"}
    expected = {
        "packages/app/a.js": {"app"},
        "packages/lib/a.js": {"lib", "app", "sly"},
        "packages/base/a.js": {"lib", "app", "sly"},
        "py/schema.json": {"py", "far"},
        "packages/app/package.json": everything - {"py"},
        "packages/unused/a.js": everything,
        "packages/new/a.js": everything,
        "tsconfig.json": everything,
        "proto/shop.proto": everything,
    }
    assert {path: called_for(specs, path) for path in expected} == expected


def test_typescript_aliases_and_links_count_as_use(bench):
    files = workspace() | node("packages/a") | node("packages/b") | node("packages/c")
    files["tsconfig.json"] = {"compilerOptions": {"paths": {"~a/*": ["./packages/a/src/*"]}}}
    bench.write(files)
    (bench.root / "packages/c/data").symlink_to("../b")
    specs = checks(bench, {})
    assert [called_for(specs, f"packages/{n}/x") for n in "abc"] == [{*"abc"}, {*"bc"}, {"c"}]


def test_a_project_at_the_root_keeps_its_sources_and_leaves_out_inner_ones(bench):
    specs = checks(bench, python(".") | node("web") | python("plugins/extra"))
    assert "--ignore plugins/extra" in specs["python"].command
    assert called_for(specs, "web/a.js") == {"web"}
    assert "web" not in called_for(specs, "src/root/a.py")
    assert called_for(specs, "plugins/extra/a.py") == {"python", "extra"}


def test_reaching_into_another_project_depends_on_all_of_it(bench):
    files = workspace("js") | node("js/packages/ui", "icons") | node("js/packages/icons")
    files |= python("api") | {"api/serve.py": 'HERE / ".." / "js" / "packages/ui/dist"'}
    assert called_for(checks(bench, files), "js/packages/icons/a.js") == {"icons", "ui", "api"}


def test_rust_beside_python_is_part_of_it(bench):
    files = python(".") | node("web") | {"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": ""}
    assert called_for(checks(bench, files), "crates/a/src/lib.rs") == {"python", "rust"}


def test_a_member_among_fixtures_belongs_to_the_tests_around_it(bench):
    files = python(".") | {"package.json": {"workspaces": ["tests/mocks/*", "ui"]}} | node("ui")
    specs = checks(bench, files | node("tests/mocks/a"))
    assert "python" in called_for(specs, "tests/mocks/a/index.js")


def test_members_share_a_prepare_result_and_others_inherit_none_of_it(bench):
    files = workspace() | node("packages/a", test="vitest") | node("packages/b", test="jest")
    a, b, go = checks(bench, files | {"go/go.mod": ""}).values()
    assert (a.prepare, a.folder, a.env) == (b.prepare, b.folder, b.env)
    assert a.prepare_inputs == b.prepare_inputs
    assert matching(a.prepare_inputs, ["packages/new/package.json", "go/package.json"]) == [
        "packages/new/package.json"
    ]
    assert (go.prepare, go.prepare_inputs) == ("", ())


@pytest.mark.parametrize(
    ("test", "names"),
    [
        ("pnpm -r test", {"a"}),
        ("pnpm -r build && turbo run test", {"a"}),
        ("pnpm --filter './packages/*' run test", {"a"}),
        ("eslint . && pnpm -r test", {"node", "a"}),
        ("vitest", {"node", "a"}),
    ],
)
def test_the_roots_test_is_kept_unless_it_only_calls_the_members(bench, test, names):
    assert checks(bench, workspace(scripts={"test": test}) | node("packages/a")).keys() == names


def test_what_a_package_uses_is_built_first_and_a_failed_build_ends_the_check(bench):
    built = {"test": "", "scripts": {"build": "tsc"}, "main": "dist/index.js"}
    files = workspace() | node("packages/app", "mid") | node("packages/mid", "zero", **built)
    command = bench.check(files | node("packages/zero", bin="dist/cli.js", **built)).command
    bench.script("pnpm", 'echo "${PWD##*/} $*"; [ "${PWD##*/}" != "$BROKEN" ]')
    assert bench.run(command).stdout == "zero run build\nmid run build\napp test\n"
    broken = bench.run(f"export BROKEN=zero; {command}")
    assert (broken.returncode, broken.stdout) == (1, "zero run build\n")


@pytest.mark.parametrize(
    ("pin", "installed", "version"),
    [
        ("pnpm@9.1.0", None, "9.1.0"),
        ("", "11.2.0", "11.2.0"),
        ("", "8.0.0", "10"),
        ("", None, "10"),
    ],
)
def test_prepare_brings_its_own_pnpm(bench, pin, installed, version):
    bench.tool("npx", {})
    if installed:
        bench.tool("pnpm", {"--version": installed})
    config = bench.propose(workspace(packageManager=pin) | node("packages/a"))
    assert f"npm install --global --prefix ~/.local pnpm@{version} " in config.checks.prepare
    assert config.worktrees.setup.startswith("pnpm install" if installed else "npx --yes")


def test_a_uv_workspace_shares_prepare_and_installs_siblings_in_the_check(bench):
    root = {"pyproject.toml": "[tool.uv.workspace]\nmembers = ['libs/*']", "uv.lock": ""}
    specs = checks(bench, root | python("libs/core") | python("libs/api", "Core>=1"))
    assert specs["api"].prepare == specs["core"].prepare
    assert "--no-install-workspace --all-packages" in specs["api"].prepare
    assert "pip install -q --no-deps -e ./libs/core;" in specs["api"].command
    assert called_for(specs, "libs/core/a.py") == {"core", "api"}
    assert called_for(specs, "libs/api/a.py") == {"api"}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (python("api", "core"), "-r ../core/pyproject.toml --excludes"),
        ({"api/requirements.txt": "-e ../core\n"}, "sed -E"),
        (
            python("api", more="[tool.uv.sources]\ncore.path = '../core'") | {"api/uv.lock": ""},
            "--no-install-local",
        ),
        (
            {"api/pyproject.toml": "[tool.poetry]\ndependencies.core = {path = '../core'}"},
            "--no-directory",
        ),
    ],
)
def test_a_python_sibling_is_never_installed_by_prepare(bench, files, words):
    specs = checks(bench, python("core") | {"api/test_a.py": PYTEST} | files)
    assert words in specs["api"].prepare
    assert "core/pyproject.toml" in specs["api"].prepare_inputs
    assert "-e ../core;" in specs["api"].command
    assert called_for(specs, "core/a.py") == {"core", "api"}


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("go.mod", "require b v0.0.0\nreplace b => ../b\n"),
        ("Cargo.toml", "[dependencies]\nb = {path = '../b'}"),
    ],
)
def test_a_dependency_by_path_is_an_input_and_a_trigger(bench, manifest, text):
    specs = checks(bench, {f"a/{manifest}": text, f"b/{manifest}": ""})
    assert f"b/{manifest}" in specs["a"].prepare_inputs
    assert (called_for(specs, "a/x"), called_for(specs, "b/x")) == ({"a"}, {"a", "b"})


def test_set_up_goes_on_to_each_project(bench):
    bench.script("npm", 'echo "in ${PWD##*/}"; [ "${PWD##*/}" = b ]')
    setup = bench.propose(node("a", "x") | node("b", "x")).worktrees.setup
    assert bench.run(setup).stdout == "in a\nThe a dependencies are not installed.\nin b\n"
