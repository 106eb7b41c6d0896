import { api, ofIssue, reply } from "../engine/api";
import type { IssueDetail } from "../engine/schema";
import { Button } from "../ui/Button";
import { FormDialog, showDialog, type Values } from "../ui/dialogs";
import { Field, Options } from "../ui/Field";
import { commaList } from "../ui/format";
import { toast } from "../ui/toasts";
import { AssignDialog } from "./AssignDialogs";
import { issuePath } from "./IssueLink";
import { PRIORITIES, type Priority } from "./states";

const EXAMPLE = "What is wanted, in Markdown.\n\n## Acceptance criteria\n- [ ] What must be true";

export const newIssue = () => showDialog(<IssueForm />);

export function IssueForm({ issue }: { issue?: IssueDetail }) {
  async function save(values: Values) {
    const draft = {
      title: values("title"),
      body: values("body"),
      priority: values("priority") as Priority,
      labels: commaList(values("labels")),
      blocked_by: commaList(values("blocked_by")),
    };
    if (issue) {
      // Only what was edited, so as to keep what changed elsewhere meanwhile.
      const edited = Object.entries(draft).filter(
        ([name, value]) => asTyped(value) !== asTyped(issue[name as keyof typeof draft]),
      );
      await api.PATCH("/api/issues/{key}", {
        ...ofIssue(issue.key),
        body: Object.fromEntries(edited),
      });
      return;
    }
    const { key, note } = await reply(api.POST("/api/issues", { body: draft }));
    if (values("via")) showDialog(<AssignDialog keys={[key]} />);
    else toast(`Added ${key}. ${note}`.trim(), { href: issuePath(key) });
  }
  const andAssign = (
    <Button type="submit" name="via" value="assign">
      Add and assign…
    </Button>
  );
  return (
    <FormDialog
      wide
      title={issue ? `Edit ${issue.key}` : "New issue"}
      confirm={issue ? "Save" : "Add issue"}
      extra={!issue && andAssign}
      onSubmit={save}
    >
      <Field label="Title">
        <input name="title" required autoComplete="off" defaultValue={issue?.title} />
      </Field>
      <Field
        label="Description"
        help="The reviewer judges each criterion. With none, the title is the criterion."
      >
        <textarea name="body" rows={8} placeholder={EXAMPLE} defaultValue={issue?.body} />
      </Field>
      <div className="fields">
        <Field label="Priority">
          <select name="priority" defaultValue={issue?.priority ?? "none"}>
            <Options of={PRIORITIES} />
          </select>
        </Field>
        <Field label="Labels">
          <input name="labels" placeholder="bug, docs" defaultValue={issue?.labels.join(", ")} />
        </Field>
        <Field label="Blocked by">
          <input
            name="blocked_by"
            placeholder="Issue keys"
            defaultValue={issue?.blocked_by.join(", ")}
          />
        </Field>
      </div>
    </FormDialog>
  );
}

const asTyped = (value: string | string[]) => String(value).replaceAll("\r\n", "\n");
