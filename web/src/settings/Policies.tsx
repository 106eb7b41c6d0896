import { command } from "../engine/api";
import { useProject, useTable } from "../engine/mirror";
import type { Config, RulesConfig } from "../engine/schema";
import { Button } from "../ui/Button";
import { capital, visible } from "../ui/format";
import { Section } from "../ui/Page";
import type { Setting } from "./fields";
import { SettingsForm } from "./SettingsForm";

const RULES: Record<keyof RulesConfig, string> = {
  refill: "Start the next queued issue when a slot is free.",
  stall: "Nudge a silent run, and then mark it as stalled.",
  retry: "Resume a run after a failure that may pass.",
  limits: "Wait out a usage limit, or hand over to the fallback.",
  handoff: "Ask you when a run leaves commits and no handoff.",
  idle: "Alert when an agent is idle with work that could start.",
  sync: "Alert when the tracker is out of step.",
  scope: "Alert when a commit leaves its scope.",
  model: "Alert when another model is served than you chose.",
};

function groupsOf(config: Config): Record<string, Setting[]> {
  const of =
    <Table extends "policies" | "budgets" | "cleanup" | "notifications">(table: Table) =>
    (key: keyof Config[Table] & string, label: string, help: string): Setting => ({
      key: [table, key],
      label,
      help,
      value: config[table][key],
    });
  const [policy, budget, cleanup] = [of("policies"), of("budgets"), of("cleanup")];
  const labels = (policy: boolean | string[]) => (policy === true ? ["*"] : policy || []);
  return {
    "Review and merging": [
      {
        ...policy(
          "auto_merge",
          "Labels that merge unasked",
          "Once proved, reviewed and free of flags. `*` is every issue, and `!label` an exception.",
        ),
        value: labels(config.policies.auto_merge),
        placeholder: "None",
      },
      {
        ...policy(
          "require_proving_test",
          "Labels that need a proving test",
          "One that fails before the change, and passes after it.",
        ),
        value: labels(config.policies.require_proving_test),
        placeholder: "None",
      },
      policy(
        "peer_review",
        "Peer review",
        "Engineers review each other when no reviewer is available.",
      ),
      policy(
        "max_rounds",
        "Rounds of rework",
        "How often work goes back to its author before you are asked.",
      ),
      { ...policy("decision_ttl", "A Decision's life", "In hours."), unit: 3600 },
    ],
    "Budgets, for providers that bill": [
      budget("per_issue", "For each issue", "In dollars."),
      budget("per_day", "For any 24 hours", "In dollars."),
    ],
    Rules: [
      ...Object.entries(RULES).map(([name, help]) => ({
        key: ["policies", "rules", name],
        label: capital(name),
        help,
        value: config.policies.rules[name as keyof RulesConfig],
      })),
      { ...policy("stall_after", "Silence before a nudge", "In minutes."), unit: 60 },
      { ...policy("idle_after", "Idleness before an alert", "In minutes."), unit: 60 },
      policy("retry_delay", "Delay before the first retry", "In seconds."),
    ],
    "This machine": [
      of("notifications")("desktop", "Desktop notifications", "When something waits for you."),
      policy("keep_awake", "Keep awake", "Hold off idle sleep while work is active."),
      cleanup(
        "automatic",
        "Clean up by itself",
        "Remove the worktrees of closed issues. Uncommitted work is saved first.",
      ),
      cleanup("keep_days", "Days to keep closed work", "Before it is cleaned up."),
    ],
  };
}

export const Policies = () => <SettingsForm groups={groupsOf(useProject().config)} />;

export function Allowed() {
  const allowances = useTable("allowances").filter((each) => !each.revoked);
  return (
    <Section title="Always allowed">
      <p className="muted">
        Requests that agents may make unasked, in the whole project. Add one with “Always allow” in
        the inbox.
      </p>
      {allowances.length > 0 && (
        <ul className="panel">
          {allowances.map(({ id, rule }) => (
            <li key={id} className="entry centred">
              <pre className="grow">{visible(rule)}</pre>
              <Button onClick={() => command("revoke", { id })}>Revoke</Button>
            </li>
          ))}
        </ul>
      )}
    </Section>
  );
}
