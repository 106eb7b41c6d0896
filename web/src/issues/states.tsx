/** How an issue's state and priority are drawn. */

import type { Issue } from "../engine/schema";
import { spoken } from "../ui/format";

export type State = Issue["state"];
export type Priority = Issue["priority"];

export const GROUPS = {
  stuck: "Stuck",
  release: "Awaiting release",
  review: "In review",
  working: "Working",
  queued: "Queued",
  backlog: "Backlog",
  done: "Done",
  canceled: "Canceled",
};
export type Group = keyof typeof GROUPS;

/** Its group, and how much of its circle is filled. */
const LOOKS: Record<State, [Group, number]> = {
  backlog: ["backlog", 0],
  selected: ["backlog", 0],
  next: ["queued", 0],
  now: ["working", 0.15],
  running: ["working", 0.35],
  changes_requested: ["working", 0.35],
  handoff_received: ["review", 0.55],
  in_review: ["review", 0.7],
  approved: ["review", 0.88],
  merged: ["release", 0.88],
  release_candidate: ["release", 0.88],
  deployed: ["release", 0.88],
  verified: ["done", 1],
  blocked: ["stuck", 1],
  stalled: ["stuck", 1],
  failed: ["stuck", 1],
  canceled: ["canceled", 1],
};
const GLYPHS: Partial<Record<Group, string>> = {
  done: "M4.4 7.2l1.8 1.8 3.4-3.8",
  stuck: "M7 4v3.4M7 9.9v.1",
  canceled: "M5 5l4 4M9 5l-4 4",
};

export const groupOf = (state: State) => LOOKS[state][0];

export const isMerged = (issue: { state: State }) =>
  ["release", "done"].includes(groupOf(issue.state));

export function StateIcon({ state }: { state: State }) {
  const [group, filled] = LOOKS[state];
  const glyph = GLYPHS[group];
  return (
    <svg
      viewBox="0 0 14 14"
      className="state"
      data-group={group}
      role="img"
      aria-label={spoken(state)}
    >
      <title>{spoken(state)}</title>
      <circle
        cx="7"
        cy="7"
        r="6"
        fill={glyph ? "currentColor" : "none"}
        strokeDasharray={state === "backlog" ? "1.6 1.54" : undefined}
      />
      {glyph ? (
        <path d={glyph} />
      ) : (
        <circle
          className="pie"
          cx="7"
          cy="7"
          r="2"
          pathLength={1}
          strokeDasharray={`${filled} 1`}
        />
      )}
    </svg>
  );
}

export const PRIORITIES: Record<Priority, string> = {
  urgent: "Urgent",
  high: "High",
  medium: "Medium",
  low: "Low",
  none: "No priority",
};
const RANKS: Record<Priority, number> = { urgent: 4, high: 3, medium: 2, low: 1, none: 0 };

export const byPriority = (a: Issue, b: Issue) => RANKS[b.priority] - RANKS[a.priority];

export function PriorityIcon({ priority }: { priority: Priority }) {
  if (priority === "none") return <span className="priority" />;
  return (
    <svg
      viewBox="0 0 14 14"
      className={`priority ${priority}`}
      role="img"
      aria-label={PRIORITIES[priority]}
    >
      <title>{PRIORITIES[priority]}</title>
      {[1, 2, 3].map((bar) => (
        <rect
          key={bar}
          x={bar * 4.5 - 3.5}
          y={11 - bar * 3}
          width="3"
          height={bar * 3 + 1}
          rx="1"
          opacity={bar <= RANKS[priority] ? 1 : 0.25}
        />
      ))}
    </svg>
  );
}
