import pytest


def package(test="tap", scripts=(), **fields):
    manifest = {"scripts": {"test": test, **dict(scripts)}, "devDependencies": {"tap": "1"}}
    return {"package.json": manifest | fields}


@pytest.mark.parametrize("test", ['echo "Error: no test specified" && exit 1', "exit 0", ""])
def test_a_placeholder_is_no_test(bench, test):
    assert bench.propose(package(test)).checks.required == {}


def test_no_dependencies_means_no_prepare(bench):
    spec = bench.check(package("node --test", devDependencies={}))
    assert (spec.command, spec.prepare) == ("NODE_OPTIONS=$NODE_JUNIT npm test", "")


@pytest.mark.parametrize(
    ("files", "command", "words"),
    [
        ({}, "npm test", ["npm install "]),
        ({"package-lock.json": "{}", ".npmrc": ""}, "npm test", ["npm ci "]),
        ({"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, "pnpm test", ["pnpm@8", "--frozen-lock"]),
        ({"yarn.lock": "# v1"}, "yarn test", [" yarn@1", "--frozen-lockfile"]),
        ({"yarn.lock": "__metadata:", ".yarnrc.yml": ""}, "yarn test", ["dist@4", "--immutable"]),
        (package(packageManager="pnpm@9.1.0+sha512.ab"), "pnpm test", ["pnpm@9.1.0 "]),
    ],
)
def test_the_projects_own_package_manager_installs(bench, files, command, words):
    files = package() | files
    spec = bench.check(files | {"index.js": ""})
    assert spec.command == command
    assert [word for word in words if word not in spec.prepare] == []
    assert set(spec.prepare_inputs) == set(files)


def test_install_scripts_wait_for_the_source_and_git_hooks_never_run(bench):
    spec = bench.check(package(scripts={"prepare": "husky", "postinstall": "prisma generate"}))
    assert spec.prepare.strip().startswith("npm pkg delete scripts.postinstall scripts.prepare &&")
    assert spec.command == "npm run postinstall && npm test"


@pytest.mark.parametrize(
    ("main", "scripts", "command"),
    [
        ("./dist/index.js", {}, "npm run build && npm test"),
        ("./dist/index.js", {"pretest": "npm run build"}, "npm test"),
        ("lib/index.js", {}, "npm test"),
    ],
)
def test_an_entry_point_that_is_not_committed_is_built_once(bench, main, scripts, command):
    files = package(scripts={"build": "tsc", **scripts}, main=main) | {"lib/index.js": ""}
    assert bench.check(files).command == command


@pytest.mark.parametrize(
    ("test", "scripts", "command", "named"),
    [
        (
            "tap",
            {"pretest": "eslint .", "posttest": "npx npm@10 audit"},
            "npm run pretest && npm test --ignore-scripts",
            "`npm run posttest` is left out",
        ),
        (
            "tap test/*.js && npm run check",
            {"check": "npm run deep", "deep": "lint $(git ls-files) && npm run check"},
            "npx -c 'tap test/*.js'",
            "`npm run check` is left out",
        ),
        # Never drop the tests themselves, or cut a command that we cannot read.
        ("tap $(git ls-files)", {"pretest": "eslint ."}, "npm test", "`npm test` may need"),
        ("cd a && tap && npm audit", {}, "npm test", "`npm test` may need"),
    ],
)
def test_steps_that_cannot_run_offline_are_named(bench, test, scripts, command, named):
    assert bench.check(package(test, scripts)).command == command
    assert named in bench.missing


@pytest.mark.parametrize(
    ("root", "manager"),
    [
        ({"package.json": {"workspaces": ["pkgs/*"]}}, "npm"),
        (
            {"package.json": {}, "pnpm-workspace.yaml": "packages:\n  # ours\n  - 'pkgs/**'\n"},
            "pnpm",
        ),
    ],
)
def test_workspaces(bench, root, manager):
    member = {"scripts": {"test": "tap", "prepare": "tsc"}}
    spec = bench.check(root | {"pkgs/a/package.json": member, "demo/package.json": member})
    assert spec.command == f"(cd pkgs/a && {manager} run prepare && {manager} test)"
    assert "npm pkg delete scripts.prepare --prefix pkgs/a" in spec.prepare
    assert "demo" not in spec.prepare


@pytest.mark.parametrize(
    ("files", "image"),
    [
        (package() | {".nvmrc": "v18.19.0\n"}, "node:18"),
        (package(engines={"node": ">=0.6"}), "node:20"),
        (package(engines={"node": "^18.2 || ^20"}), "node:20"),
        (package(engines={"node": "22.x"}), "node:22"),
        (package(engines={"node": ">=22"}), "node:lts"),
        (package(engines={"node": ">=16 <20"}), "node:16"),
    ],
)
def test_the_image_is_the_users_version_if_the_project_allows_it(bench, files, image):
    bench.tool("node", {"--version": "v20.11.1"})
    assert bench.check(files).image == image


def test_toolchain_and_registries_are_asked_of_the_users_tools(bench):
    bench.runtimes = {"bubblewrap"}
    bench.tool("node", {"execPath": bench.home / ".nvm/versions/v20/bin/node"})
    scoped = '@shop:registry = "https://shop.test/npm/"'
    bench.tool("npm", {"get registry": "https://me:pw@mirror.test/", "list": scoped})
    config = bench.propose(package())
    assert config.checks.toolchain == (str(bench.home / ".nvm/versions/v20"),)
    assert config.sandbox.network == ("mirror.test", "shop.test")
