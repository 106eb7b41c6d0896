import { navigate } from "wouter/use-browser-location";
import { api, ofIssue, reply } from "../engine/api";
import { useProject } from "../engine/mirror";
import type { PlanItem, ReportDetail } from "../engine/schema";
import { Button } from "../ui/Button";
import { FormDialog, showDialog, type Values } from "../ui/dialogs";
import { Field, Options } from "../ui/Field";
import { commaList, lines } from "../ui/format";
import { issuePath } from "./IssueLink";
import { PRIORITIES, type Priority } from "./states";

export const KINDS = { implement: "Code", research: "Research", qa: "QA" };

export const newGoal = () => showDialog(<GoalDialog />);

function GoalDialog() {
  async function start(values: Values) {
    const auto_merge = !!values("auto_merge");
    const body = { goal: values("goal"), agent: values("agent"), auto_merge };
    navigate(issuePath((await reply(api.POST("/api/plans", { body }))).key));
  }
  return (
    <FormDialog wide title="Plan a goal" confirm="Plan it" onSubmit={start}>
      <Field label="Goal" help="A lead breaks it into issues. Nothing starts until you approve.">
        <textarea name="goal" rows={5} required data-autofocus />
      </Field>
      <Agent name="agent" label="Planned by" />
      <label className="check">
        <input type="checkbox" name="auto_merge" />
        Its issues merge unasked, if proved, reviewed and free of flags
      </label>
    </FormDialog>
  );
}

export function PlanItemDialog({ plan, item }: { plan: ReportDetail; item?: PlanItem }) {
  async function save(values: Values) {
    const edited: PlanItem = {
      id: item?.id ?? values("id"),
      title: values("title"),
      description: values("description"),
      criteria: lines(values("criteria")),
      scope: lines(values("scope")),
      depends_on: commaList(values("depends_on")),
      assignee: values("assignee"),
      kind: values("kind") as PlanItem["kind"],
      labels: commaList(values("labels")),
      priority: values("priority") as Priority,
    };
    let items = item
      ? plan.items.map((each) => (each === item ? edited : each))
      : [...plan.items, edited];
    if (item && values("via")) items = without(plan.items, item);
    const body = { version: plan.version, items };
    const saved = await reply(
      api.PUT("/api/issues/{key}/report", { ...ofIssue(plan.issue), body }),
    );
    // An edit is a new Decision, and the inbox never moves on to one unasked.
    if (location.pathname.startsWith("/inbox")) {
      navigate(`/inbox/${saved.decision}`, { replace: true });
    }
  }
  const remove = (
    <Button type="submit" name="via" value="remove" tone="quiet">
      Remove it
    </Button>
  );
  const list = (name: "criteria" | "scope") => item?.[name].join("\n");
  return (
    <FormDialog
      wide
      title={item ? `Edit ${item.id}` : "Add an issue to the plan"}
      confirm="Save"
      extra={item && remove}
      onSubmit={save}
    >
      {!item && (
        <Field label="Id" help="A short name, for others to depend on.">
          <input name="id" required autoComplete="off" />
        </Field>
      )}
      <Field label="Title">
        <input name="title" required autoComplete="off" defaultValue={item?.title} />
      </Field>
      <Field label="Description">
        <textarea name="description" rows={4} defaultValue={item?.description} />
      </Field>
      <div className="fields">
        <Field label="Criteria" help="One a line.">
          <textarea name="criteria" rows={3} required defaultValue={list("criteria")} />
        </Field>
        <Field label="Scope" help="Paths that it may change, one a line.">
          <textarea
            name="scope"
            className="mono"
            rows={3}
            placeholder="Everything"
            defaultValue={list("scope")}
          />
        </Field>
      </div>
      <div className="fields">
        <Agent name="assignee" label="Agent" value={item?.assignee} />
        <Field label="Kind">
          <select name="kind" defaultValue={item?.kind}>
            <Options of={KINDS} />
          </select>
        </Field>
        <Field label="Priority">
          <select name="priority" defaultValue={item?.priority ?? "none"}>
            <Options of={PRIORITIES} />
          </select>
        </Field>
      </div>
      <div className="fields">
        <Field label="After" help="Ids in this plan, or keys of issues.">
          <input name="depends_on" autoComplete="off" defaultValue={item?.depends_on.join(", ")} />
        </Field>
        <Field label="Labels">
          <input name="labels" autoComplete="off" defaultValue={item?.labels.join(", ")} />
        </Field>
      </div>
    </FormDialog>
  );
}

/** Those that waited for it wait for what it waited for. */
function without(items: PlanItem[], gone: PlanItem) {
  const instead = (id: string) => (id === gone.id ? gone.depends_on : id);
  return items
    .filter((each) => each !== gone)
    .map((each) => ({ ...each, depends_on: each.depends_on.flatMap(instead) }));
}

function Agent({ name, label, value }: { name: string; label: string; value?: string }) {
  const agents = Object.entries(useProject().config.agents);
  const names = agents.map(([agent, { role }]) => [agent, `${agent} (${role})`]);
  return (
    <Field label={label}>
      <select name={name} defaultValue={value}>
        <Options of={{ "": "Whoever suits it best", ...Object.fromEntries(names) }} />
      </select>
    </Field>
  );
}
