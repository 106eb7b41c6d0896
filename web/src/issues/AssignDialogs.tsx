/** Who gets an issue, and on what terms. */

import { useEffect, useState } from "react";
import { useAnswer, usePreflight } from "../engine/answers";
import { api, command, ofIssue, Refusal } from "../engine/api";
import { mirror, useProject, useRecord } from "../engine/mirror";
import type { PlanItem, Terms } from "../engine/schema";
import { Button } from "../ui/Button";
import { FormDialog, showDialog, type Values } from "../ui/dialogs";
import { Field, Options } from "../ui/Field";
import { count, lines } from "../ui/format";
import { Refused } from "../ui/Notice";
import { attempt, toast } from "../ui/toasts";
import { KINDS } from "./PlanDialogs";
import { Preflight } from "./Preflight";

const REFUSALS_TOLD = 5;

export function AssignDialog({ keys }: { keys: string[] }) {
  const [agent, setAgent] = useState("");
  const [left, setLeft] = useState(keys);
  const only = keys.length === 1 ? (keys[0] as string) : null;
  const report = usePreflight(only, agent).data;

  async function assign(values: Values) {
    const held = values("via") === "prompt";
    const kind = (values("kind") || null) as PlanItem["kind"] | null;
    const refused = new Map<string, Refusal>();
    for (const issue of left) {
      await command("assign", { issue, agent, held, kind, ...termsIn(values) }).catch((error) => {
        if (only) throw error;
        refused.set(issue, Refusal.of(error));
      });
    }
    const queued = left.filter((key) => !refused.has(key));
    if (values("auto_merge")) await command("set_auto_merge", { issues: queued, in_bulk: !only });
    if (only && held) return showDialog(<TermsDialog id={only} />);
    if (queued.length) toast(`Assigned ${only ?? count(queued.length, "issue")}.`, { href: "/" });
    if (!refused.size) return;
    setLeft([...refused.keys()]);
    const told = [...refused].slice(0, REFUSALS_TOLD).map(([key, why]) => `${key}: ${why.message}`);
    throw new Refusal(
      "refused",
      `${count(refused.size, "issue")} could not be assigned.`,
      told.join(" "),
    );
  }

  const promptFirst = (
    <Button type="submit" name="via" value="prompt">
      Edit the prompt first…
    </Button>
  );
  return (
    <FormDialog
      title={`Assign ${only ?? count(left.length, "issue")}`}
      confirm="Assign"
      extra={only && promptFirst}
      onSubmit={assign}
    >
      {!only && <p className="muted card-title">{left.slice(0, 100).join(", ")}</p>}
      <AgentChoice
        value={agent}
        onChange={setAgent}
        help={report?.why && `${report.agent}: ${report.why}.`}
      />
      <Preflight report={report} />
      <Field label="Kind of work">
        <select name="kind">
          <Options of={{ "": "By the agent's role", ...KINDS, plan: "Plan" }} />
        </select>
      </Field>
      <TermsFields />
      <label className="check">
        <input type="checkbox" name="auto_merge" />
        Merge unasked, if proved, reviewed and free of flags
      </label>
    </FormDialog>
  );
}

export function ReassignDialog({ id }: { id: string }) {
  const [agent, setAgent] = useState("");
  const report = usePreflight(agent ? id : null, agent).data;
  const help = "It gets the worktree and a summary of the work so far. A live run ends first.";
  return (
    <FormDialog
      title={`Reassign ${id}`}
      confirm="Reassign"
      onSubmit={() => command("reassign", { issue: id, agent })}
    >
      <AgentChoice value={agent} onChange={setAgent} help={help} />
      <Preflight report={report} moving />
    </FormDialog>
  );
}

/** It is held meanwhile, or a slot that came free would start it on the old terms. */
export async function editTerms(issue: string) {
  const wasHeld = mirror.find("assignments", mirror.find("issues", issue)?.assignment ?? "")?.terms
    .held;
  if (!wasHeld) await command("edit_terms", { issue, held: true });
  showDialog(<TermsDialog id={issue} lent={!wasHeld} />);
}

/** A hold that is only `lent` ends with the dialog. */
function TermsDialog({ id, lent }: { id: string; lent?: boolean }) {
  useEffect(
    () => () => void (lent && attempt(() => command("edit_terms", { issue: id, held: false }))),
    [id, lent],
  );
  const terms = useRecord("assignments", useRecord("issues", id)?.assignment)?.terms;
  const [edited, setEdited] = useState<string | null>(null);
  const ask = () => api.GET("/api/issues/{key}/prompt", ofIssue(id));
  const { data, refusal } = useAnswer(id, ask, terms?.prompt);

  async function save(values: Values) {
    const prompt = edited ?? undefined;
    await command("edit_terms", { issue: id, prompt, ...termsIn(values) });
    if (!lent && !values("via")) await command("start", { issue: id });
  }
  async function reset() {
    await command("edit_terms", { issue: id, prompt: null });
    setEdited(null);
  }

  const extra = (
    <>
      {!lent && (
        <Button type="submit" name="via" value="hold">
          Save and hold
        </Button>
      )}
      {(edited !== null || terms?.prompt) && (
        <Button tone="quiet" onClick={reset}>
          Reset the prompt
        </Button>
      )}
    </>
  );
  return (
    <FormDialog
      wide
      title={`${id} before dispatch`}
      confirm={lent ? "Save" : "Save and start"}
      extra={extra}
      onSubmit={save}
    >
      <Refused refusal={refusal} />
      <Field label="Prompt">
        <textarea
          className="mono"
          rows={14}
          readOnly={!data}
          value={edited ?? data?.prompt ?? ""}
          onChange={(event) => setEdited(event.target.value)}
        />
      </Field>
      {terms && <TermsFields terms={terms} />}
    </FormDialog>
  );
}

function AgentChoice(props: { value: string; help?: string; onChange(agent: string): void }) {
  const { agents } = useProject().config;
  return (
    <Field label="Agent" help={props.help}>
      <select value={props.value} onChange={(event) => props.onChange(event.target.value)}>
        <option value="">Whoever suits it best</option>
        {Object.entries(agents).map(([name, { role }]) => (
          <option key={name} value={name}>
            {name} ({role})
          </option>
        ))}
      </select>
    </Field>
  );
}

function TermsFields({ terms }: { terms?: Terms }) {
  const checks = Object.entries(terms?.extra_checks ?? {}).map((pair) => pair.join("="));
  return (
    <div className="fields">
      <Field label="Scope" help="Paths that it may change, one a line.">
        <textarea
          name="scope"
          className="mono"
          rows={2}
          placeholder="Everything"
          defaultValue={terms?.scope.join("\n")}
        />
      </Field>
      <Field label="Extra checks" help="`NAME=COMMAND`, one a line.">
        <textarea
          name="checks"
          className="mono"
          rows={2}
          placeholder="None"
          defaultValue={checks.join("\n")}
        />
      </Field>
    </div>
  );
}

function termsIn(values: Values) {
  const scope = lines(values("scope"));
  const checks = lines(values("checks")).map((line) => {
    const [name = "", ...command] = line.split("=");
    return [name.trim(), command.join("=").trim()];
  });
  return { scope: scope.length ? scope : ["**"], extra_checks: Object.fromEntries(checks) };
}
