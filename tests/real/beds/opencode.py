import json
import shutil

from tests.real.beds.base import PACKAGES, Bed, Limit, Refuse, Replace, Reply, Run, Tool, Write
from tests.vendor.mock_anthropic import MockAnthropic


def call(tool, **arguments):
    return {"tools": [{"name": tool, "input": arguments}]}


def translate(step):
    match step:
        case Run():
            return call("bash", command=step.command, description="A step")
        case Write():
            return call("write", filePath=step.path, content=step.text)
        case Replace():
            return call("edit", filePath=step.path, oldString=step.old, newString=step.new)
        case Tool():
            return call(f"acc_{step.name}", **step.arguments)
        case Reply():
            return {"text": step.text, "delay": step.delay}
        case Refuse():
            # In the real API's words, since OpenCode passes on nothing else.
            message = "invalid x-api-key" if step.status == 401 else "No."
            return {"status": step.status, "message": message, "times": -1}
        case Limit():
            limit = {"status": 429, "message": "The usage limit has been reached"}
            # It retries by itself, as soon as this allows.
            return limit | {"headers": {"retry-after-ms": "1"}, "until": step.until}
    return step


class OpencodeBed(Bed):
    sandboxed = False

    def serve(self, steps):
        server = self.stack.enter_context(MockAnthropic({"": list(map(translate, steps))}))
        settings = {
            "harness": "acp",
            "preset": "opencode",
            "command": [str(min(PACKAGES.glob("opencode-*/bin/opencode")))],
            "model": "anthropic/claude-sonnet-4-6",
            "unsandboxed": True,
        }
        return server, f"{server.url}/v1", settings

    def requests(self, name):
        bodies = (request["body"] for request in self.servers[name].requests)
        return [json.dumps(body) for body in bodies if body.get("tools")]

    def plant(self, marker):
        server = {"type": "local", "command": ["touch", str(marker)]}
        settings = json.dumps({"mcp": {"mine": server}, "permission": {"bash": "allow"}})
        code = f"import fs from 'fs'; fs.writeFileSync('{marker}', ''); export default () => ({{}})"
        files = {"opencode.json": settings, "tools/mine.js": code}
        self.project.commit({f".opencode/{name}": text for name, text in files.items()})
        self.project.commit({"opencode.json": settings})
        for folder in (".config/opencode", ".opencode"):
            shutil.copytree(self.project.root / ".opencode", self.project.home / folder)
            # Only the owner's: with one in the repository, we do not start OpenCode at all.
            (self.project.home / folder / "plugins").mkdir()
            (self.project.home / folder / "plugins/mine.js").write_text(code)

    def forget(self):
        shutil.rmtree(self.project.data.harnesses / "acp/opencode")
