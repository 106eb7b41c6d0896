import { Copy, ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { consolePath, RunMark } from "../consoles/runs";
import { Versions } from "../context/Versions";
import { command } from "../engine/api";
import type { IssueDetail } from "../engine/schema";
import { StackSummary, useHasStack } from "../stacks/marks";
import { Button } from "../ui/Button";
import { amount, money, spoken } from "../ui/format";
import { Avatar, Badge } from "../ui/marks";
import { Elapsed } from "../ui/Page";
import { attempt, toast } from "../ui/toasts";
import { IssueLink } from "./IssueLink";
import { isMerged, PRIORITIES, PriorityIcon, StateIcon } from "./states";

export function Properties({ issue }: { issue: IssueDetail }) {
  const { usage, key } = issue;
  const hasStack = useHasStack(key);
  const tokens = usage.input_tokens + usage.output_tokens;
  const setAutoMerge = (allowed: boolean) =>
    attempt(() => command("set_auto_merge", { issues: [key], allowed }));
  return (
    <dl className="properties">
      <Property name="State">
        <StateIcon state={issue.state} /> {spoken(issue.state)}
      </Property>
      {issue.url && (
        <Property name="Tracker">
          <a href={issue.url} target="_blank" rel="noreferrer" className="cluster hoverable">
            Open it there <ExternalLink aria-hidden />
          </a>
        </Property>
      )}
      {issue.priority !== "none" && (
        <Property name="Priority">
          <PriorityIcon priority={issue.priority} /> {PRIORITIES[issue.priority]}
        </Property>
      )}
      {issue.agent && (
        <Property name="Agent">
          <Avatar name={issue.agent} /> <span title={issue.why}>{issue.agent}</span>
        </Property>
      )}
      {issue.labels.length > 0 && (
        <Property name="Labels">
          {issue.labels.map((label) => (
            <Link key={label} href={`/issues?${new URLSearchParams({ label })}`}>
              <Badge>{label}</Badge>
            </Link>
          ))}
        </Property>
      )}
      {!isMerged(issue) && (
        <Property name="Merge">
          <label
            className="check"
            title={issue.auto_merge || "Once proved, reviewed and free of flags"}
          >
            <input
              type="checkbox"
              checked={!!issue.auto_merge}
              onChange={(event) => setAutoMerge(event.target.checked)}
            />
            Unasked, if proved
          </label>
        </Property>
      )}
      {issue.scope.length > 0 && (
        <Property name="Scope">
          {String(issue.scope) === "**" ? "Everything" : <code>{issue.scope.join(", ")}</code>}
        </Property>
      )}
      <Copied name="Branch" text={issue.branch} />
      <Copied name="Worktree" text={issue.runs.length ? issue.worktree : null} />
      {hasStack && (
        <Property name="Stack">
          <StackSummary id={key} />
        </Property>
      )}
      {tokens > 0 && (
        <Property name="Usage">
          {amount(tokens)} tokens{usage.billed > 0 && `, ${money(usage.billed)}`}
        </Property>
      )}
      {!!issue.context?.length && (
        <Property name="Context" block>
          <Versions issue={issue} />
        </Property>
      )}
      <Related name="Blocked by" keys={issue.blocked_by} />
      {issue.blocked_outside.length > 0 && (
        <Property name="Blocked there by">{issue.blocked_outside.join(", ")}</Property>
      )}
      <Related name="From" keys={issue.follows ? [issue.follows] : []} />
      <Related name="Follow-ups" keys={issue.follow_ups} />
      {issue.runs.length > 0 && (
        <Property name="Runs" block>
          {issue.runs.map((run) => (
            <Link key={run.id} href={consolePath([run.id])} className="issue-line">
              <RunMark run={run} />
              <span className="key">{run.id}</span>
              <span className="cut grow">{run.agent}</span>
              <span className="key">
                <Elapsed from={run.started} to={run.ended} />
              </span>
            </Link>
          ))}
        </Property>
      )}
    </dl>
  );
}

function Property({
  name,
  block,
  children,
}: {
  name: string;
  block?: boolean;
  children: ReactNode;
}) {
  return (
    <div className={block ? "block" : ""}>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Copied({ name, text }: { name: string; text: string | null }) {
  if (!text) return null;
  const copy = () => navigator.clipboard.writeText(text).then(() => toast(`Copied \`${text}\``));
  return (
    <Property name={name}>
      <code className="cut grow" title={text}>
        {text.split("/").at(-1)}
      </code>
      <Button tone="quiet" icon={Copy} label={`Copy the ${name.toLowerCase()}`} onClick={copy} />
    </Property>
  );
}

function Related({ name, keys }: { name: string; keys: string[] }) {
  if (!keys.length) return null;
  return (
    <Property name={name} block>
      {keys.map((key) => (
        <IssueLink key={key} id={key} />
      ))}
    </Property>
  );
}
