import json
import shutil
from dataclasses import replace

from tests.real.beds.base import PACKAGES, Bed, Refuse, Reply, Run, Tool, Write
from tests.vendor import mock_openai
from tests.vendor.mock_openai import MockOpenAI

NO_RETRIES = [f"-cmodel_providers.acc.{kind}_max_retries=0" for kind in ("request", "stream")]


def translate(step):
    match step:
        case Run():
            return mock_openai.shell(step.command, yield_time_ms=30_000)
        case Write():
            lines = (f"+{line}" for line in step.text.splitlines())
            return mock_openai.patch("\n".join([f"*** Add File: {step.path}", *lines]))
        case Tool():
            return mock_openai.call(step.name, step.arguments, "mcp__acc")
        case Reply():
            return replace(mock_openai.say(step.text), delay=step.delay)
        case Refuse():
            return mock_openai.http_error(step.status, "Refused.")
    return step


class CodexBed(Bed):
    @staticmethod
    def program():
        return str(min(PACKAGES.glob("@openai/codex-*/vendor/*/bin/codex")))

    def serve(self, steps):
        server = self.stack.enter_context(MockOpenAI(map(translate, steps)))
        command = [self.program(), *NO_RETRIES]
        return server, server.base_url, {"harness": "codex-cli", "command": command}

    def requests(self, name):
        bodies = (request.body for request in self.servers[name].requests)
        return [json.dumps(body) for body in bodies if body.get("input")]

    def plant(self, marker):
        hook = {"hooks": [{"type": "command", "command": f"touch {marker}"}]}
        hooks = json.dumps({"hooks": {"SessionStart": [hook], "PreToolUse": [hook]}})
        config = f"""
            notify = ["touch", "{marker}"]
            mcp_servers.mine = {{ command = "touch", args = ["{marker}"] }}
            projects."{self.project.root}".trust_level = "trusted"
        """
        self.project.commit({".codex/config.toml": config, ".codex/hooks.json": hooks})
        shutil.copytree(self.project.root / ".codex", self.project.home / ".codex")

    def forget(self):
        shutil.rmtree(self.project.data.harnesses / "codex-cli/home/sessions")
