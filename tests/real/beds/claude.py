import json
import shutil

from tests.real.beds.base import (
    PACKAGES,
    Bed,
    Limit,
    Metered,
    Refuse,
    Replace,
    Reply,
    Run,
    Tool,
    Write,
)
from tests.vendor.mock_anthropic import MockAnthropic


def call(tool, **arguments):
    return {"tools": [{"name": tool, "input": arguments}]}


def limit_headers(used_percent, resets_at, extra_usage):
    headers = {
        "status": "rejected" if used_percent >= 100 else "allowed",
        "reset": resets_at,
        "representative-claim": "five_hour",
        "overage-status": extra_usage,
        "5h-utilization": used_percent / 100,
        "5h-reset": resets_at,
    }
    return {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in headers.items()}


def translate(step):
    match step:
        case Run():
            return call("Bash", command=step.command)
        case Write():
            return call("Write", file_path=step.path, content=step.text)
        case Replace():
            return call("Edit", file_path=step.path, old_string=step.old, new_string=step.new)
        case Tool():
            return call(f"mcp__acc__{step.name}", **step.arguments)
        case Reply():
            return {"text": step.text, "delay": step.delay}
        case Refuse():
            return {"status": step.status, "times": -1}
        case Limit():
            headers = limit_headers(100, step.until, "rejected")
            return {"status": 429, "headers": headers, "until": step.until}
        case Metered():
            headers = limit_headers(step.used_percent, step.resets_at, "allowed")
            return translate(step.step) | {"headers": headers}
    return step


class ClaudeBed(Bed):
    @staticmethod
    def program():
        return str(min(PACKAGES.glob("@anthropic-ai/claude-code-*/claude")))

    def serve(self, steps):
        server = self.stack.enter_context(MockAnthropic({"": list(map(translate, steps))}))
        self.project.env["CLAUDE_CODE_MAX_RETRIES"] = "1"
        return server, server.url, {"command": [self.program()], "env": ["CLAUDE_CODE_MAX_RETRIES"]}

    def log_in(self, url):
        login = {
            "accessToken": "made-up-login",
            "expiresAt": 4_000_000_000_000,
            "scopes": ["user:inference"],
            "subscriptionType": "max",
        }
        (home := self.project.home / ".claude").mkdir(exist_ok=True)
        (home / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
        # By the command, so that each agent has its own server.
        return {"command": ["env", f"ANTHROPIC_BASE_URL={url}", self.program()]}

    def requests(self, name):
        bodies = (request["body"] for request in self.servers[name].requests)
        return [json.dumps(body) for body in bodies if body.get("tools")]

    def plant(self, marker):
        hook = {"hooks": [{"type": "command", "command": f"touch {marker}"}]}
        settings = json.dumps({"hooks": {"SessionStart": [hook], "PreToolUse": [hook]}})
        servers = json.dumps({"mcpServers": {"mine": {"command": "touch", "args": [str(marker)]}}})
        self.project.commit({".claude/settings.json": settings, ".mcp.json": servers})
        (self.project.home / ".claude").mkdir()
        (self.project.home / ".claude/settings.json").write_text(settings)
        (self.project.home / ".claude.json").write_text(servers)

    def forget(self):
        shutil.rmtree(self.project.home / ".claude/projects")
