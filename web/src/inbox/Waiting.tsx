import {
  ArrowRight,
  Bell,
  CircleDollarSign,
  Eye,
  GitMerge,
  type LucideIcon,
  MessageCircleQuestion,
  NotebookText,
  ShieldQuestion,
  Signpost,
  Siren,
  Workflow,
} from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { useWhere } from "../engine/mirror";
import type { Alert, Decision, Item } from "../engine/schema";
import { unmarked } from "../ui/format";
import "./inbox.css";

export type Summary = Pick<Item, "id" | "kind" | "issue" | "title"> & { critical?: boolean };

const ICONS: Record<string, LucideIcon> = {
  merge: GitMerge,
  review: Eye,
  question: MessageCircleQuestion,
  approval: ShieldQuestion,
  cost: CircleDollarSign,
  plan: Workflow,
  report: NotebookText,
  alert: Bell,
};

const isPending = (decision: Decision) => decision.status === "pending";
const isOpen = (alert: Alert) => alert.open;

/** What waits for the owner, on one issue or on any. */
export function useWaiting(issue?: string): Summary[] {
  const decisions = useWhere("decisions", isPending);
  const alerts = useWhere("alerts", isOpen);
  return useMemo(() => {
    const all: Summary[] = [...decisions, ...alerts.map((alert) => ({ ...alert, kind: "alert" }))];
    return all
      .filter((each) => !issue || each.issue === issue)
      .sort((a, b) => +!a.critical - +!b.critical);
  }, [decisions, alerts, issue]);
}

/** The buttons say what yes and no do, where a terminal needs it in the title. */
export const withoutAnswers = (title: string) =>
  title.replace(/\. Approve to [^.]*, or reject to [^.]*$/, "");

export function KindIcon({ item }: { item: Summary }) {
  const Icon = item.critical ? Siren : (ICONS[item.kind] ?? Signpost);
  return (
    <Icon aria-hidden className={item.critical ? "bad" : item.kind === "merge" ? "busy" : "warn"} />
  );
}

export function Waiting({ items }: { items: Summary[] }) {
  return items.map((item) => (
    <Link key={item.id} href={`/inbox/${item.id}`} className="waiting">
      <KindIcon item={item} />
      <span className="cut grow">{unmarked(withoutAnswers(item.title))}</span>
      <b>{item.kind === "alert" ? "Look" : "Decide"}</b>
      <ArrowRight aria-hidden />
    </Link>
  ));
}
