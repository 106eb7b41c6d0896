"""A machine that has no Docker, or no Compose."""

import shutil

from tests.support.stack_bed import WEB, compose_file


def test_what_is_missing_is_named(project):
    (programs := project.folder / "bin").mkdir()
    for name in ("git", "sh", "bwrap"):
        (programs / name).symlink_to(shutil.which(name))
    project.env["PATH"] = str(programs)
    project.commit({"compose.yaml": compose_file(web=WEB)})
    project.config["stack"] = {"per_assignment": True}
    project.agent("dev", "work()").up().api("POST", "/api/issues", json={"title": "Do it"})

    preflight = project.get("/issues/ACC-1/preflight?agent=dev")
    assert "Neither docker nor podman is installed" in str(preflight)
    (programs / "docker").symlink_to(shutil.which("false"))
    assert "Docker Compose is not installed" in project.run("doctor").stdout
