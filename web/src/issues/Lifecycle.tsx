import type { IssueDetail } from "../engine/schema";
import { spoken } from "../ui/format";
import { groupOf, type State } from "./states";

const STEPS: [string, State[]][] = [
  ["Backlog", ["backlog", "selected"]],
  ["Queued", ["next", "changes_requested"]],
  ["Running", ["now", "running"]],
  ["Checks", ["handoff_received"]],
  ["Review", ["in_review"]],
  ["Approved", ["approved"]],
  ["Merged", ["merged"]],
  ["Candidate", ["release_candidate"]],
  ["Deployed", ["deployed"]],
  ["Verified", ["verified"]],
];

/** Work without commits has no use for these. */
const SKIPPED: Record<string, string[]> = {
  plan: ["Checks", "Merged"],
  research: ["Checks", "Approved", "Merged"],
  qa: ["Checks", "Approved", "Merged"],
};

export function Lifecycle({ issue, handedOff }: { issue: IssueDetail; handedOff: boolean }) {
  const { state, needs, releases, review, runs } = issue;
  const released = needs.length + releases.length > 0;
  const skipped = [
    ...(released ? [] : ["Candidate", "Deployed"]),
    ...(SKIPPED[issue.kind ?? ""] ?? []),
  ];
  const steps = STEPS.filter(([name]) => !skipped.includes(name));
  const group = groupOf(state);
  // Stuck work is off the road, so it is drawn where it left it.
  const left: State = handedOff
    ? review
      ? "approved"
      : "handoff_received"
    : runs.length
      ? "running"
      : "next";
  const at = steps.findIndex(([, states]) => states.includes(group === "stuck" ? left : state));
  return (
    <ol className="lifecycle" data-group={group} aria-label={`Lifecycle: ${spoken(state)}`}>
      {steps.map(([name], index) => (
        <li
          key={name}
          className={index <= at ? "reached" : ""}
          aria-current={index === at ? "step" : undefined}
        >
          {name}
        </li>
      ))}
    </ol>
  );
}
