import {
  ArrowDownUp,
  Bell,
  Bot,
  CircleDot,
  Container,
  Eye,
  FlaskConical,
  GitMerge,
  type LucideIcon,
  Settings2,
  Signpost,
  SquareTerminal,
  Trash2,
  UserPlus,
} from "lucide-react";
import type { AuditEntry } from "../engine/schema";
import { Button } from "../ui/Button";
import { actorName, spoken, unmarked } from "../ui/format";
import { When } from "../ui/Page";
import { Words } from "../ui/Text";
import { useAudit } from "./pages";
import "./audit.css";

export const KINDS: Record<AuditEntry["kind"], LucideIcon> = {
  issue: CircleDot,
  assignment: UserPlus,
  agent: Bot,
  cleanup: Trash2,
  stack: Container,
  tracker: ArrowDownUp,
  run: SquareTerminal,
  check: FlaskConical,
  review: Eye,
  decision: Signpost,
  merge: GitMerge,
  alert: Bell,
  settings: Settings2,
};

export function Happening({ entry }: { entry: AuditEntry }) {
  const Icon = KINDS[entry.kind];
  return (
    <>
      <Icon role="img" aria-label={spoken(entry.kind)} className="muted" />
      <span className={`actor cut ${entry.actor.startsWith("human:") ? "" : "muted"}`}>
        {actorName(entry.actor)}
      </span>
      <span className="grow">
        {entry.text ? (
          <Words text={unmarked(entry.text)} />
        ) : (
          <span className="muted">{spoken(entry.type)}</span>
        )}
      </span>
    </>
  );
}

/** The lifecycle above tells of a move that has no reason of its own. */
const isNews = (entry: AuditEntry) =>
  !/^→ (selected|next|now|running|handoff_received|in_review)$/.test(entry.text);

export function IssueTimeline({ id }: { id: string }) {
  const { page, more } = useAudit({ issue: id, limit: 30 });
  return (
    <>
      <ol className="timeline">
        {page?.entries.filter(isNews).map((entry) => (
          <li key={entry.seq} className="entry">
            <Happening entry={entry} />
            <span className="key small">
              <When epoch={entry.time} />
            </span>
          </li>
        ))}
      </ol>
      {page?.next && <Button onClick={more}>Show earlier activity</Button>}
    </>
  );
}
