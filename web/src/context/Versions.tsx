import { Link } from "wouter";
import { command } from "../engine/api";
import type { FrozenVersion, IssueDetail } from "../engine/schema";
import { Button } from "../ui/Button";
import { capital } from "../ui/format";
import { Badge } from "../ui/marks";

const place = ({ kind, name }: FrozenVersion) =>
  kind === "skill" ? `/context/skills?${new URLSearchParams({ skill: name })}` : `/context/${kind}`;

/** Those that are frozen for an issue's assignment. */
export function Versions({ issue }: { issue: IssueDetail }) {
  const parts = issue.context ?? [];
  return (
    <>
      {parts.map((part) => (
        <Link key={place(part)} href={place(part)} className="issue-line">
          <span className="cut grow">{part.kind === "skill" ? part.name : capital(part.name)}</span>
          {part.since && <Badge tone="warn">{capital(part.since)} since</Badge>}
          <code className="key">{part.version}</code>
        </Link>
      ))}
      {issue.options.includes("renew_context") && parts.some(({ since }) => since) && (
        <Button className="renew" onClick={() => command("renew_context", { issue: issue.key })}>
          Use the current versions
        </Button>
      )}
    </>
  );
}
