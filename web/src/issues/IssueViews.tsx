import { memo, useMemo, useState } from "react";
import { Link } from "wouter";
import { useRecord } from "../engine/mirror";
import type { Issue } from "../engine/schema";
import { createStore } from "../engine/store";
import { number, spoken } from "../ui/format";
import { Avatar, Badge } from "../ui/marks";
import { VirtualList } from "../ui/VirtualList";
import { IssueMenu } from "./actions";
import { issuePath } from "./IssueLink";
import { GROUPS, type Group, PriorityIcon, StateIcon } from "./states";

export type Grouped = Partial<Record<Group, Issue[]>>;
type RowProps = { issue: Issue; tabIndex: number };

const LIST_ORDER = Object.keys(GROUPS) as Group[];
const BOARD_ORDER: Group[] = [
  "backlog",
  "queued",
  "working",
  "stuck",
  "review",
  "release",
  "done",
  "canceled",
];
const LABELS_SHOWN = 3;

/** So that coming back to the list finds its place. */
export const lastOpened = createStore("");
export const chosen = createStore<string[]>([]);

export function toggle(key: string) {
  const now = chosen.get();
  chosen.set(now.includes(key) ? now.filter((each) => each !== key) : [...now, key]);
}

export function List({ groups }: { groups: Grouped }) {
  const rows = useMemo(
    () => LIST_ORDER.flatMap((group) => (groups[group] ? [group, ...groups[group]] : [])),
    [groups],
  );
  const [start] = useState(() =>
    rows.findIndex((row) => typeof row !== "string" && row.id === lastOpened.get()),
  );
  return (
    <VirtualList
      label="Issues"
      start={start}
      rows={rows}
      height={36}
      keyOf={(row) => (typeof row === "string" ? row : row.id)}
      isStop={(row) => typeof row !== "string"}
      draw={(row, tabIndex) =>
        typeof row === "string" ? (
          <Heading group={row} groups={groups} />
        ) : (
          <Row issue={row} tabIndex={tabIndex} />
        )
      }
    />
  );
}

export function Board({ groups }: { groups: Grouped }) {
  const columns = BOARD_ORDER.filter(
    (each) => groups[each] || !["stuck", "release", "canceled"].includes(each),
  );
  return (
    <div className="board">
      {columns.map((group) => (
        <div key={group} className="column">
          <Heading group={group} groups={groups} />
          <VirtualList
            label={GROUPS[group]}
            rows={groups[group] ?? []}
            height={84}
            keyOf={(issue) => issue.id}
            draw={(issue, tabIndex) => <Card issue={issue} tabIndex={tabIndex} />}
          />
        </div>
      ))}
    </div>
  );
}

function Heading({ group, groups }: { group: Group; groups: Grouped }) {
  return (
    <h2 className="group-head">
      {GROUPS[group]} <span className="muted count">{number(groups[group]?.length ?? 0)}</span>
    </h2>
  );
}

const Row = memo(({ issue, tabIndex }: RowProps) => (
  <div className="issue-row">
    <Choice id={issue.id} />
    <Link href={issuePath(issue.id)} tabIndex={tabIndex} data-row>
      <PriorityIcon priority={issue.priority} />
      <span className="key">{issue.id}</span>
      <StateIcon state={issue.state} />
      <span className="cut grow">{issue.title}</span>
      <span className="tags">
        <Tags issue={issue} />
      </span>
      <span className="muted state-name">{spoken(issue.state)}</span>
      <Assignee issue={issue} />
    </Link>
    <IssueMenu id={issue.id} tabIndex={tabIndex} />
  </div>
));

const Card = memo(({ issue, tabIndex }: RowProps) => (
  <div className="issue-card">
    <Link href={issuePath(issue.id)} tabIndex={tabIndex} data-row>
      <span className="cluster">
        <StateIcon state={issue.state} />
        <span className="key">{issue.id}</span>
        <PriorityIcon priority={issue.priority} />
      </span>
      <span className="card-title">{issue.title}</span>
      <span className="cluster">
        {issue.assignment && <Assignee issue={issue} />}
        <Tags issue={issue} />
      </span>
    </Link>
    <IssueMenu id={issue.id} tabIndex={tabIndex} />
  </div>
));

function Choice({ id }: { id: string }) {
  return (
    <input
      type="checkbox"
      aria-label={`Select ${id}`}
      tabIndex={-1}
      checked={chosen.use().includes(id)}
      onChange={() => toggle(id)}
    />
  );
}

function Tags({ issue }: { issue: Issue }) {
  const submission = useRecord("submissions", issue.submission);
  const isFlagged = submission?.flags.length && !["returned", "void"].includes(submission.stage);
  return (
    <>
      {isFlagged ? <Badge tone="warn">Flagged</Badge> : null}
      {issue.drift && <Badge tone="warn">Drift</Badge>}
      {issue.outsider && <Badge tone="unsure">Outsider</Badge>}
      {issue.labels.slice(0, LABELS_SHOWN).map((label) => (
        <Badge key={label}>
          <span className="cut">{label}</span>
        </Badge>
      ))}
    </>
  );
}

function Assignee({ issue }: { issue: Issue }) {
  const agent = useRecord("assignments", issue.assignment)?.agent;
  return (
    <span className="assignee" title={agent}>
      {agent && <Avatar name={agent} />}
      <span className="unseen">{agent}</span>
    </span>
  );
}
