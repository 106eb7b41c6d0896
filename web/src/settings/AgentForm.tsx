import { useState } from "react";
import { useAnswer } from "../engine/answers";
import { api, Refusal } from "../engine/api";
import { useProject } from "../engine/mirror";
import type { AgentConfig, Config } from "../engine/schema";
import { Button } from "../ui/Button";
import { ask, FormDialog, showDialog, type Values } from "../ui/dialogs";
import { Field } from "../ui/Field";
import { changesIn, type Setting, SettingField, save } from "./fields";

const ROLES: Record<AgentConfig["role"], string> = {
  engineer: "Engineer",
  reviewer: "Reviewer",
  lead: "Lead",
  qa: "QA",
  researcher: "Researcher",
};
const MODES: Record<AgentConfig["mode"], string> = {
  normal: "Normal",
  "coordinator-only": "Never given code to write",
};
const PRESETS: Record<AgentConfig["preset"], string> = {
  "": "None",
  gemini: "Gemini CLI",
  opencode: "OpenCode",
};
const QUALITIES: Record<NonNullable<AgentConfig["quality"]> | "", string> = {
  "": "From its model",
  low: "Low",
  medium: "Medium",
  high: "High",
};

export const editAgent = (name?: string) => showDialog(<AgentForm name={name} />);

function AgentForm({ name }: { name?: string }) {
  // As it was when the form opened, so that only what is edited here counts as a change.
  const [config] = useState(useProject().config);
  const file = useAnswer("settings", () => api.GET("/api/settings")).data;
  if (!file) return null;
  const [main, more] = settingsOf(
    config.agents[name ?? ""] ?? file.new_agent,
    name,
    config,
    file.harnesses,
  );

  async function submit(values: Values) {
    const changes = changesIn([...main, ...more], values);
    if (name)
      return save(changes.map(({ key, value }) => ({ key: ["agents", name, ...key], value })));
    const wanted = values("name").trim();
    if (wanted in config.agents)
      throw new Refusal("exists", `There is an agent called ${wanted} already.`);
    const table = Object.fromEntries(
      changes.filter(({ value }) => value !== null).map(({ key, value }) => [key[0], value]),
    );
    await save([{ key: ["agents", wanted], value: { harness: values("harness"), ...table } }]);
  }
  const remove = name && (
    <Button tone="quiet" className="bad" onClick={() => removeAgent(name)}>
      Remove…
    </Button>
  );
  const draw = (setting: Setting) => <SettingField key={setting.label} setting={setting} />;
  return (
    <FormDialog
      wide
      title={name ? `Agent ${name}` : "New agent"}
      confirm={name ? "Save" : "Add agent"}
      extra={remove}
      onSubmit={submit}
    >
      {!name && (
        <Field label="Name" help="It is part of its branches' names.">
          <input name="name" required autoComplete="off" />
        </Field>
      )}
      <div className="fields">{main.map(draw)}</div>
      <details>
        <summary className="muted">Quota, program and sandbox</summary>
        <div className="fields more-fields">{more.map(draw)}</div>
      </details>
    </FormDialog>
  );
}

function removeAgent(name: string) {
  ask({
    title: `Remove ${name}?`,
    text: "Its table leaves acc.toml. What is queued for it waits until you reassign it.",
    confirm: "Remove",
    danger: true,
    act: () => save([{ key: ["agents", name], value: null }]),
  });
}

function settingsOf(
  agent: AgentConfig,
  name: string | undefined,
  config: Config,
  harnesses: string[],
) {
  const one = (key: keyof AgentConfig, label: string, more: Partial<Setting> = {}): Setting => ({
    key: [key],
    label,
    value: agent[key],
    ...more,
  });
  const others = Object.keys(config.agents).filter((each) => each !== name);
  const main = [
    one("harness", "Coding tool", { kind: harnesses }),
    one("role", "Role", { kind: ROLES }),
    one("model", "Model", {
      placeholder: "The tool's own",
      help: "Exact, or as in `newest:sonnet`.",
    }),
    one("concurrency", "Runs at once"),
    one("provider", "Provider", { kind: ["subscription", ...Object.keys(config.providers)] }),
    one("enabled", "Enabled"),
  ];
  const more = [
    one("reserve", "Reserve, in percent", { help: "Of the quota, left for you." }),
    one("fallback", "Fallback", {
      kind: { "": "None", ...Object.fromEntries(others.map((each) => [each, each])) },
      help: "Carries on at a usage limit.",
    }),
    one("login", "Login", {
      placeholder: "Its tool's",
      help: "Agents on one login share its limit.",
    }),
    one("quality", "Quality", { kind: QUALITIES }),
    one("mode", "Mode", { kind: MODES }),
    one("preset", "ACP preset", { kind: PRESETS }),
    one("command", "Program", {
      kind: "lines",
      placeholder: "The tool's name",
      help: "One argument a line.",
    }),
    one("env", "Variables to pass on", { help: "Names, with commas." }),
    one("unsandboxed", "Run with no sandbox", { help: "It can then do all that you can." }),
  ];
  return [main, more] as const;
}
