import type { Run } from "../engine/schema";
import { spoken } from "../ui/format";
import { Mark, type Tone } from "../ui/marks";

const TONES: Record<Run["status"], Tone> = {
  starting: "busy",
  running: "busy",
  succeeded: "good",
  failed: "bad",
  orphaned: "bad",
  stopped: "none",
};
const SILENCES: Record<Run["silence"], string> = {
  "": "",
  nudged: "Silent, and nudged",
  stalled: "Stalled",
  waiting: "Waiting for you",
};

export const consolePath = (runs: string[]) => `/consoles?runs=${runs.join(",")}`;

export function standing(run: Run) {
  if (run.ended !== null)
    return run.status === "succeeded" ? "Finished" : spoken(run.failure ?? run.status);
  if (run.stopping) return "Stopping";
  return SILENCES[run.silence] || (run.status === "starting" ? "Setting up" : "Running");
}

export function RunMark({ run }: { run: Run }) {
  return (
    <span className="cluster fixed" role="img" aria-label={standing(run)} title={standing(run)}>
      <Mark tone={run.ended === null && run.silence ? "warn" : TONES[run.status]} />
    </span>
  );
}
