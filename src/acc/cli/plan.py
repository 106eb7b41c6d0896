"""`acc plan`: from a goal to a plan, and reading and editing that."""

import json
from collections.abc import Iterator
from typing import Any

import click

from acc.cli import do, following, inputs, issues, output
from acc.cli.assign import KEY
from acc.cli.client import Client, segment
from acc.errors import Refusal

HINT = "Each [[issue]] becomes one. `depends_on` takes ids from here, or keys of issues."


@output.command()
@click.argument("goal", metavar="GOAL|KEY")
@click.option("--agent", default="", help="By default a lead, or else an engineer.")
@click.option("--auto-merge", is_flag=True, help="Let its issues merge unasked, if proved.")
@click.option("--wait/--no-wait", default=None, help="For the plan. By default, on a terminal.")
@click.option("--again", is_flag=True, help="With KEY: have it planned anew.")
@click.option("--edit", is_flag=True, help="With KEY: open its plan in your editor.")
@click.option("--toml", is_flag=True, help="With KEY: print its plan as --file takes it.")
@click.option("--file", type=inputs.FILE, help="With KEY: replace its plan, or - for stdin.")
def plan(
    goal: str,
    agent: str,
    auto_merge: bool,
    wait: bool | None,
    again: bool,
    edit: bool,
    toml: bool,
    file: str | None,
) -> None:
    """Have a lead break a goal into issues, for you to edit and approve."""
    client = do.engine()
    issue = client.get(f"/issues/{segment(goal)}") if KEY.fullmatch(goal.strip()) else None
    if (again or edit or toml or file) and not issue:
        raise click.UsageError("That option needs the goal's key.")
    if issue and auto_merge:
        client.command("set_auto_merge", issues=[issue["key"]])
    if issue and agent and issue["kind"] == "plan" and not again and agent != issue["agent"]:
        raise click.UsageError(f"{issue['agent']} has it. Add --again, or use `acc reassign`.")
    if issue and (edit or toml or file or _has_plan(issue, again)):
        _show(client, issue["key"], edit, toml, file)
        return
    after = client.get("/status")["seq"]
    if not issue:
        started = {"goal": goal, "agent": agent, "auto_merge": auto_merge}
        issue = client.send("POST", "/plans", started)
    elif again or issue["kind"] != "plan" or "assign" in issue["options"]:
        client.command("assign", issue=issue["key"], agent=agent, kind="plan")
    key = issue["key"]
    if output.can_prompt() if wait is None else wait:
        with following.leaving_it_to_the_engine(f"acc plan {key}"):
            do.follow(client, key, after)
        _show(client, key, False, False, None)
        return
    found = client.get(f"/issues/{key}")
    output.show(found, [issues.standing(found), "Its plan will wait for you in `acc inbox`."])


def _has_plan(issue: dict[str, Any], again: bool) -> bool:
    return not again and issue["kind"] == "plan" and bool(issue["report"])


def _show(client: Client, key: str, edit: bool, toml: bool, file: str | None) -> None:
    path = f"/issues/{key}/report"
    found = client.get(path)
    if toml:
        click.echo(_as_toml(found), nl=False)
        return
    if file:
        found = client.send("PUT", path, _from_toml(inputs.read_text(file), found))
    elif edit:
        found = _edit(client, path, found)
    output.show(found, _lines(found))


def _edit(client: Client, path: str, found: dict[str, Any]) -> dict[str, Any]:
    if not output.can_prompt():
        raise Refusal("no_terminal", "--edit needs a terminal.", "Use --toml and --file instead.")
    if not found["decision"]:
        raise Refusal("no_plan", "That plan does not wait for you.", "Edit its issues instead.")
    text = _as_toml(found)
    while edited := click.edit(text, extension=".toml"):
        try:
            saved: dict[str, Any] = client.send("PUT", path, _from_toml(edited, found))
        except Refusal as refusal:
            output.say(refusal.cause)
            click.confirm("Go back to your edits?", default=True, abort=True)
            text = edited
        else:
            return saved
    return found


def _as_toml(found: dict[str, Any]) -> str:
    import tomlkit

    def table(item: dict[str, Any]) -> dict[str, Any]:
        description = tomlkit.string(item["description"], multiline="\n" in item["description"])
        criteria = tomlkit.item(item["criteria"]).multiline(True)
        return item | {"description": description, "criteria": criteria}

    document = {"version": found["version"], "issue": list(map(table, found["items"]))}
    return f"# {HINT}\n{tomlkit.dumps(document)}"


def _from_toml(text: str, found: dict[str, Any]) -> dict[str, Any]:
    import tomllib

    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal("bad_plan", f"That is not valid TOML: {error}.", "Correct it.") from None
    if unknown := document.keys() - {"version", "issue"}:
        raise Refusal("bad_plan", f"{min(unknown)} is not a known key.", HINT)
    edit = {
        "version": document.get("version", found["version"]),
        "items": document.get("issue", []),
    }
    return dict(json.loads(json.dumps(edit, default=str)))  # TOML has dates, and JSON has none


def _lines(found: dict[str, Any]) -> Iterator[str]:
    key = found["issue"]
    yield output.styled(f"{key}  {found['summary']}", "bold")
    yield from output.indented(found["text"], "  > ")
    yield from ["", *output.indented(found["in_words"], "  "), ""]
    if found["decision"]:
        yield f"Edit it: acc plan {key} --edit"
        yield f"Then: acc decide {found['decision']} approve | reject --reason TEXT"
    elif found["keys"]:
        yield f"Its issues: {', '.join(f'{k} ({id})' for id, k in found['keys'].items())}"
    else:
        stages = {"filing": "Its issues are being made.", "returned": "It was sent back."}
        yield stages.get(found["stage"], f"It was withdrawn. `acc plan {key} --again` plans anew.")


COMMANDS = (plan,)
