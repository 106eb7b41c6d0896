"""What `--help` shows beyond each command's own words: the sections, and examples."""

import click

SECTIONS = {
    "Set up": {
        "init": ["init"],
        "baseline": ["baseline --yes"],
        "doctor": ["doctor"],
        "demo": ["demo --open", "demo --yes"],
        "completion": ["completion bash >> ~/.bashrc", "completion fish | source"],
        "notify": ["notify"],
    },
    "Give out work": {
        "do": ['do "Fix the login timeout"'],
        "plan": ['plan "Let people sign in with a passkey"', "plan ACC-1 --edit"],
        "issue": ['issue add "Fix the login timeout"', "issue list"],
        "tracker": ["tracker", "tracker pull"],
        "context": ["context", "context search retry policy"],
        "assign": ["assign ACC-1 claude --scope 'src/**'", "assign --all --auto-merge"],
        "preflight": ["preflight ACC-1 claude"],
        "prompt": ["prompt ACC-1 --edit"],
        "start": ["start ACC-1"],
    },
    "Watch": {
        "open": ["open", "open ACC-1"],
        "status": ["status"],
        "logs": ["logs ACC-1 --follow", "logs C1"],
        "stack": ["stack up", "stack list"],
        "diff": ["diff ACC-1 --stat"],
        "events": ["events ACC-1 --follow"],
        "graph": ["graph", "graph who calls slugify"],
        "digest": ["digest --since 12h"],
        "usage": ["usage --since 7d"],
        "scorecards": ["scorecards --since 4w"],
    },
    "Steer": {
        "say": ['say ACC-1 "Keep the old flag working"'],
        "messages": ["messages", 'messages --to all "The users table is now accounts"'],
        "stop": ["stop R1"],
        "retry": ['retry ACC-1 -m "The fixture is in tests/data"'],
        "reorder": ["reorder ACC-3 first"],
        "reassign": ["reassign ACC-1 codex"],
        "pause": ["pause claude --now", "pause ACC-1"],
        "resume": ["resume claude"],
        "cancel": ["cancel ACC-1 ACC-2"],
        "take": ["take ACC-1"],
        "submit": ['submit ACC-1 -m "Rename the flag"'],
    },
    "Decide": {
        "inbox": ["inbox"],
        "decide": ["decide D1 D2 approve", 'decide D3 reject --reason "Add a test"'],
        "review": ["review ACC-1 approve"],
        "auto-merge": ["auto-merge ACC-1 ACC-2"],
        "allowed": ["allowed --revoke P1"],
    },
    "Deliver": {
        "sync": ["sync"],
        "pr": ["pr ACC-1 ACC-2"],
        "land": ["land"],
        "release": [
            "release --all deployed --commit HEAD",
            'release ACC-1 verified --kind device --source "Signed in on a phone"',
        ],
        "revert": ['revert ACC-1 --reason "It breaks the login"'],
    },
    "Prove": {
        "receipt": ["receipt ACC-1", "receipt ACC-1 --statement -o -"],
        "verify": ["verify ACC-1.receipt.md --rerun"],
        "audit": ["audit", "audit --export events.jsonl", "audit events.jsonl"],
    },
    "Engine": {
        "up": ["up --detach"],
        "down": ["down"],
        "reload": ["reload"],
        "kill-all": ["kill-all", "kill-all --release"],
        "clean": ["clean --dry-run"],
        "rebuild": ["rebuild"],
    },
}
ISSUE = {
    "add": ['issue add "Fix the login timeout" --label bug --blocked-by ACC-1'],
    "edit": ["issue edit ACC-1 --priority high"],
    "list": ["issue list --state failed"],
    "show": ["issue show ACC-1"],
    "move": ["issue move ACC-1 backlog"],
}
TRACKER = {
    "pull": ["tracker pull"],
    "push": ["tracker push ACC-1"],
    "drop": ["tracker drop ACC-1"],
}
CONTEXT = {
    "list": ["context list"],
    "show": ["context show contract --issue ACC-1", "context show '[[Payments#Retries]]'"],
    "search": ["context search retry policy"],
    "renew": ["context renew ACC-1"],
}
STACK = {
    "up": ["stack up", "stack up ACC-1 --rebuild"],
    "down": ["stack down ACC-1", "stack down --volumes"],
    "list": ["stack list"],
    "logs": ["stack logs ACC-1 --service web"],
}


class Sectioned(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            rows = [(name.ljust(10), self.commands[name].get_short_help_str(90)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def add_examples(acc: click.Group) -> None:
    groups = [(acc, each) for each in SECTIONS.values()]
    for name, examples in {
        "issue": ISSUE,
        "tracker": TRACKER,
        "context": CONTEXT,
        "stack": STACK,
    }.items():
        group = acc.commands[name]
        assert isinstance(group, click.Group)
        groups.append((group, examples))
    for group, examples in groups:
        for name, lines in examples.items():
            group.commands[name].epilog = "\b\nExample:\n" + "\n".join(f"  acc {x}" for x in lines)
