import { useState } from "react";
import { command } from "../engine/api";
import type { IssueDetail } from "../engine/schema";
import { FormDialog, type Values } from "../ui/dialogs";
import { Field, Options } from "../ui/Field";
import { short } from "../ui/format";
import { Words } from "../ui/Text";

const VERDICTS = { "": "Choose one", approve: "Approve", changes: "Request changes" };

/** Of the commit that `issue` had when the dialog opened, and of no later one. */
export function ReviewDialog({ issue: { key, sha, criteria } }: { issue: IssueDetail }) {
  const [verdict, setVerdict] = useState("");
  const approve = verdict === "approve";
  const send = (values: Values) =>
    command("owner_review", { issue: key, sha: sha ?? "", approve, reason: values("reason") });
  return (
    <FormDialog
      title={`Review ${key} at ${short(sha ?? "")}`}
      confirm="Send the review"
      onSubmit={send}
    >
      <p className="muted">By approving, you say that it meets these criteria:</p>
      <ul className="panel">
        {criteria.map((text, index) => (
          <li key={index} className="entry">
            <Words text={text} />
          </li>
        ))}
      </ul>
      <Field label="Verdict">
        <select required value={verdict} onChange={(event) => setVerdict(event.target.value)}>
          <Options of={VERDICTS} />
        </select>
      </Field>
      <Field label={approve ? "Summary (optional)" : "What should change"}>
        <textarea name="reason" rows={4} required={!approve} />
      </Field>
    </FormDialog>
  );
}
