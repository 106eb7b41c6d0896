import type { ReadinessReport } from "../engine/schema";
import { Notice } from "../ui/Notice";

/** `moving` is for an issue that another agent has, which is then no objection. */
export function Preflight({ report, moving }: { report?: ReadinessReport; moving?: boolean }) {
  if (!report) return null;
  const problems = report.problems.filter((each) => !(moving && each.code === "already_assigned"));
  const waits = [...report.waits_for, ...report.gates.map((key) => `your word on merging ${key}`)];
  if (!(problems.length || waits.length || report.notes.length)) return null;
  return (
    <div className="stack preflight">
      {problems.map(({ cause, remedy }) => (
        <Notice key={cause} tone="bad" text={`${cause} ${remedy}`} />
      ))}
      {!problems.length && waits.length > 0 && (
        <Notice tone="info" text={`It will wait for ${waits.join(", and for ")}.`} />
      )}
      {report.notes.map(({ cause, remedy }) => (
        <Notice key={cause} tone="warn" text={`${cause} ${remedy}`} />
      ))}
    </div>
  );
}
