"""Every command has an example that it would accept, and shells can complete it."""

import json
import shlex
import subprocess

import click
import pytest

from acc.cli import acc


def commands(group, path=()):
    for name, command in group.commands.items():
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


@pytest.mark.parametrize(("path", "command"), list(commands(acc)), ids=lambda each: str(each)[:20])
def test_each_command_is_listed_and_has_examples_that_parse(path, command):
    assert f"\n  {path[0]} " in acc.get_help(click.Context(acc))
    examples = command.get_help(click.Context(command)).partition("Example:\n")[2].splitlines()
    assert examples
    for example in examples:
        words = shlex.split(example.partition(" >> ")[0].partition(" | ")[0])
        assert tuple(words[1 : 1 + len(path)]) == path
        command.make_context("acc", words[1 + len(path) :])


def test_bash_completes_commands_keys_and_agents(project):
    project.agent("dev", "").up().acc("issue", "add", "Do it")
    program = project.home / "acc"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(project.program)} "$@"\n')
    program.chmod(0o755)

    def complete(*words):
        script = f"""
            PATH={project.home}:$PATH; eval "$(acc completion bash)"
            COMP_WORDS=(acc {shlex.join(words)}) COMP_CWORD={len(words)}
            _acc_completion acc; echo "${{COMPREPLY[@]}}"
        """
        options = {"cwd": project.root, "env": project.env, "text": True}
        return subprocess.check_output(["bash", "-c", script], **options).split()

    assert complete("ta") == ["take"]
    assert complete("issue", "show", "a") == ["ACC-1"]
    assert complete("assign", "ACC-1", "d") == ["dev"]
    project.acc("down")
    assert complete("diff", "") == []


def test_a_mistyped_command_gives_json_too(project):
    ran = project.run("decide", "D1", "maybe", "--json")

    assert (ran.returncode, json.loads(ran.stdout)["error"]["code"]) == (2, "usage")
