import base64
import json
import shutil
from dataclasses import replace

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
from tests.vendor import mock_openai
from tests.vendor.mock_openai import MockOpenAI

NO_RETRIES = [f"-cmodel_providers.acc.{kind}_max_retries=0" for kind in ("request", "stream")]
CREDITS = {"x-codex-credits-has-credits": "true", "x-codex-credits-unlimited": "false"}


def token(expires):
    plan = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "made-up"}
    claims = {"exp": expires, "https://api.openai.com/auth": plan}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"


TOKEN = token(4_000_000_000)
CHATGPT = {
    "auth_mode": "chatgpt",
    "tokens": {"id_token": TOKEN, "access_token": TOKEN, "refresh_token": "made-up-refresh"},
    "last_refresh": "2099-01-01T00:00:00Z",
}


def translate(step):
    match step:
        case Run():
            return mock_openai.shell(step.command, yield_time_ms=30_000)
        case Write():
            lines = (f"+{line}" for line in step.text.splitlines())
            return mock_openai.patch("\n".join([f"*** Add File: {step.path}", *lines]))
        case Replace():
            return mock_openai.patch(f"*** Update File: {step.path}\n@@\n-{step.old}\n+{step.new}")
        case Tool():
            return mock_openai.call(step.name, step.arguments, "mcp__acc")
        case Reply():
            return replace(mock_openai.say(step.text), delay=step.delay)
        case Refuse():
            return mock_openai.http_error(step.status, "Refused.")
        case Limit():
            return replace(mock_openai.usage_limit(step.until), until=step.until)
        case Metered():
            headers = mock_openai.limit_headers(step.used_percent, step.resets_at)
            return replace(translate(step.step), headers=headers | CREDITS)
    return step


class CodexBed(Bed):
    @staticmethod
    def program():
        return str(min(PACKAGES.glob("@openai/codex-*/vendor/*/bin/codex")))

    def serve(self, steps):
        server = self.stack.enter_context(MockOpenAI(map(translate, steps)))
        command = [self.program(), *NO_RETRIES]
        return server, server.base_url, {"harness": "codex-cli", "command": command}

    def log_in(self, url):
        (home := self.project.home / ".codex").mkdir(exist_ok=True)
        (home / "auth.json").write_text(json.dumps(CHATGPT))
        flags = [f'-c{name}_base_url="{url}"' for name in ("openai", "chatgpt")]
        return {"command": [self.program(), *flags, "-cfeatures.enable_request_compression=false"]}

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
