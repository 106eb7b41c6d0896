import { ExternalLink } from "lucide-react";
import { Link } from "wouter";
import { api, byId } from "../engine/api";
import { useRecord } from "../engine/mirror";
import type { ServiceView, StackView } from "../engine/schema";
import { capital } from "../ui/format";
import { Badge, type Tone } from "../ui/marks";
import { useWatched } from "./answers";

export const TONES: Record<StackView["status"] | NonNullable<ServiceView["health"]>, Tone> = {
  up: "good",
  healthy: "good",
  running: "good",
  finished: "good",
  starting: "busy",
  stopping: "busy",
  degraded: "warn",
  halted: "warn",
  failed: "bad",
  unhealthy: "bad",
  exited: "bad",
  down: "none",
  stopped: "none",
  removed: "none",
};

export function Status({ stack: { status } }: { stack: StackView }) {
  return <Badge tone={TONES[status]}>{capital(status)}</Badge>;
}

export function Preview({ stack, className }: { stack: StackView; className: string }) {
  if (!stack.preview || !["up", "degraded"].includes(stack.status)) return null;
  return (
    <a
      href={stack.preview}
      title={stack.preview}
      target="_blank"
      rel="noopener noreferrer"
      className={className}
    >
      Preview <ExternalLink aria-hidden />
    </a>
  );
}

export function useHasStack(key: string) {
  const stack = useRecord("stacks", key);
  return !!stack && stack.status !== "removed";
}

/** For an issue's page. */
export function StackSummary({ id }: { id: string }) {
  const stack = useWatched(id, () => api.GET("/api/stacks/{id}", byId(id))).data;
  return (
    stack && (
      <>
        <Link href="/stacks" className="cluster">
          <Status stack={stack} />
        </Link>
        <Preview stack={stack} className="cluster hoverable" />
      </>
    )
  );
}
