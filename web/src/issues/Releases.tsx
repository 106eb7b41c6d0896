/** The road from a merge to Done. */

import { command } from "../engine/api";
import type { IssueDetail, Release } from "../engine/schema";
import { FormDialog, showDialog, type Values } from "../ui/dialogs";
import { Field, Options } from "../ui/Field";
import { actorName, count, short, spoken } from "../ui/format";
import { Mark } from "../ui/marks";
import { Section, When } from "../ui/Page";
import { Outside } from "../ui/Text";

type Step = Release["state"];
type Kind = NonNullable<Release["kind"]>;

const KINDS: Record<Kind, string> = {
  "": "None",
  production: "From production",
  device: "From a real device",
};
const STEPS: Record<Step, string> = {
  release_candidate: "Release candidate",
  deployed: "Deployed",
  verified: "Verified",
};

export function recordRelease(issues: string[], step: Step, needs: Kind[] = []) {
  const record = (values: Values) =>
    command("release", {
      issues,
      state: values("state") as Step,
      kind: values("kind") as Kind,
      source: values("source"),
      commit: values("commit").trim(),
      note: values("note"),
    });
  const what = issues.length === 1 ? issues[0] : count(issues.length, "issue");
  showDialog(
    <FormDialog title={`Release ${what}`} confirm="Record" onSubmit={record}>
      <div className="fields">
        <Field label="It is now">
          <select name="state" defaultValue={step}>
            <Options of={STEPS} />
          </select>
        </Field>
        <Field label="Evidence">
          <select name="kind" defaultValue={step === "verified" ? needs[0] : ""}>
            <Options of={KINDS} />
          </select>
        </Field>
      </div>
      <Field label="Source" help="A link, or what you saw and where.">
        <input name="source" autoComplete="off" data-autofocus />
      </Field>
      <div className="fields">
        <Field label="Commit (optional)" help="It must hold the merge.">
          <input name="commit" autoComplete="off" />
        </Field>
        <Field label="Note (optional)">
          <input name="note" autoComplete="off" />
        </Field>
      </div>
    </FormDialog>,
  );
}

export function Releases({ issue: { releases, needs } }: { issue: IssueDetail }) {
  if (!releases.length && !needs.length) return null;
  return (
    <Section title="Release">
      <ul className="panel">
        {releases.map(({ time, actor, state, kind, source, note, commit }, index) => (
          <li key={index} className="entry">
            <Mark tone="good" />
            <div className="grow">
              {kind ? `${spoken(kind)} evidence` : STEPS[state]}
              {source && ": "}
              <Outside href={source} />
              <small>
                Recorded by {actorName(actor)}
                {commit && `, at ${short(commit)}`}
                {note && `: ${note}`}
              </small>
            </div>
            <When epoch={time} />
          </li>
        ))}
        {needs.map((kind) => (
          <li key={kind} className="entry">
            <Mark tone="none" />
            <div className="grow">
              {spoken(kind)} evidence
              <small>Its labels ask for this after the merge, before it is verified.</small>
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}
