import { FilePen, type LucideIcon, MessageSquare, SquareTerminal, Wrench } from "lucide-react";
import { useSyncExternalStore } from "react";
import { Link } from "wouter";
import { consolePath, standing } from "../consoles/runs";
import { useRecord } from "../engine/mirror";
import type { LiveActivity, Run } from "../engine/schema";
import { createStore } from "../engine/store";
import { useWaiting } from "../inbox/Waiting";
import { IssueLink } from "../issues/IssueLink";
import { Badge } from "../ui/marks";
import { Elapsed } from "../ui/Page";
import { Movable } from "./Movable";

export const activity = createStore<Record<string, LiveActivity>>({});

const ICONS: Record<LiveActivity["kind"], LucideIcon> = {
  message: MessageSquare,
  command: SquareTerminal,
  edit: FilePen,
  tool: Wrench,
};

/** A live run: its issue, and what it is doing at this moment. */
export function Now({ run }: { run: Run }) {
  const isReview = useRecord("assignments", run.assignment)?.kind === "review";
  return (
    <li className="now">
      {isReview ? (
        <IssueLink id={run.issue} data-row>
          <Badge>Review</Badge>
        </IssueLink>
      ) : (
        <Movable id={run.issue} from={{ agent: run.agent, index: 0 }} running />
      )}
      <Link href={consolePath([run.id])} className="doing" title={`Open the console of ${run.id}`}>
        <Doing run={run} />
        <Elapsed from={run.started} />
      </Link>
    </li>
  );
}

function Doing({ run }: { run: Run }) {
  const text = useSyncExternalStore(activity.subscribe, () => activity.get()[run.id]?.text);
  const kind = activity.get()[run.id]?.kind ?? "command";
  const asks = useWaiting(run.issue).some((item) => item.kind !== "alert");
  const [state, Icon] = [asks ? "Waiting for you" : standing(run), ICONS[kind]];
  const isPlain = state === "Running";
  return (
    <>
      <Icon aria-hidden />
      <span
        className={`cut grow ${!isPlain ? (asks || run.silence ? "warn" : "") : kind === "message" ? "" : "mono"}`}
      >
        {(isPlain && text) || state}
      </span>
    </>
  );
}
