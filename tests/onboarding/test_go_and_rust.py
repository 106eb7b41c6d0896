GO_MOD = "module example.com/m\n\ngo 1.21\ntoolchain go1.23.1\n\nrequire example.com/dep v1.0.0\n"
CRATE = '[package]\nname = "a"\n'


def test_go_downloads_modules_ahead(bench):
    spec = bench.check({"go.mod": GO_MOD, "go.sum": "", "main.go": ""})
    assert (spec.command, spec.image) == ("go test $GO_JSON ./...", "golang:1.23")
    assert (spec.env, spec.reports) == ({"GO_JSON": "-json"}, ("go test -json",))
    assert spec.prepare.startswith("go mod download")
    assert spec.prepare_inputs == ("go.mod", "go.sum")


def test_vendored_go_needs_no_prepare(bench):
    assert bench.check({"go.mod": GO_MOD, "vendor/modules.txt": ""}).prepare == ""


def test_a_go_workspace_tests_every_module(bench):
    files = {"go.work": "go 1.22\nuse (\n\t./a\n\t./b\n)\nuse ./c\n", "a/go.mod": GO_MOD}
    spec = bench.check(files)
    assert spec.command == "go test $GO_JSON ./a/... ./b/... ./c/..."
    assert spec.prepare_inputs == ("a/go.mod", "go.work")


def test_cargo_fetches_with_stand_ins_for_its_targets(bench):
    spec = bench.check(
        {
            "Cargo.toml": CRATE + '[[bench]]\nname = "b"\n[workspace]\n',
            "Cargo.lock": "",
            "src/main.rs": "",
            "src/other.rs": "",
            "benches/b.rs": "",
            "sub/Cargo.toml": CRATE + '[lib]\npath = "lib.rs"\n',
            "sub/lib.rs": "",
        }
    )
    create, fetch, remove = (step.strip() for step in spec.prepare.split("&&"))
    assert create.startswith("for f in benches/b.rs src/main.rs sub/lib.rs;")
    assert (fetch, remove) == ("cargo fetch --locked", "rm -f benches/b.rs src/main.rs sub/lib.rs")
    assert (spec.command, spec.image) == ("cargo test --workspace", "rust:1")
    assert spec.prepare_inputs == ("Cargo.toml", "Cargo.lock")


def test_a_pinned_rust_is_fetched_while_online(bench):
    pin = {"rust-toolchain.toml": '[toolchain]\nchannel = "1.80.1"'}
    spec = bench.check({"Cargo.toml": CRATE, "src/lib.rs": ""} | pin)
    assert (spec.image, spec.env) == ("rust:1.80", {"RUSTUP_HOME": "/home/check/.rustup"})
    assert "rust-toolchain.toml" in spec.prepare_inputs


def test_bubblewrap_gets_the_rust_toolchain_and_not_cargos_home(bench):
    bench.runtimes = {"bubblewrap"}
    bench.tool("rustc", {"sysroot": bench.home / ".rustup/toolchains/stable"})
    spec = bench.check({"Cargo.toml": CRATE, "src/lib.rs": ""})
    assert spec.toolchain == (str(bench.home / ".rustup/toolchains/stable"),)
