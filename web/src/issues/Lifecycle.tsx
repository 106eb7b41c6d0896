import { spoken } from "../ui/format";
import type { State } from "./states";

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

/** A state that is off the road, such as Blocked, marks no step. */
export function Lifecycle({ state, released }: { state: State; released: boolean }) {
  const steps = STEPS.filter(([name]) => released || !["Candidate", "Deployed"].includes(name));
  const at = steps.findIndex(([, states]) => states.includes(state));
  return (
    <ol
      className={`lifecycle ${state === "verified" ? "done" : ""}`}
      aria-label={`Lifecycle: ${spoken(state)}`}
    >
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
