import { SquareTerminal } from "lucide-react";
import { Link } from "wouter";
import { consolePath } from "../consoles/runs";
import { TranscriptView } from "../consoles/TranscriptView";
import { Changes } from "../diff/Changes";
import { useIssueDetail } from "../engine/answers";
import type { Item } from "../engine/schema";
import { Checks } from "../evidence/Checks";
import { Proof, Verdicts } from "../evidence/Proof";
import { actionsOn } from "../issues/actions";
import { IssueLink } from "../issues/IssueLink";
import { spoken, visible, when } from "../ui/format";
import { Badge } from "../ui/marks";
import { Notice } from "../ui/Notice";
import { Scroll } from "../ui/Page";
import { Code, Markdown } from "../ui/Text";
import { Answers } from "./Answers";

/** One Decision or alert: the exact action, all that bears on it, and the answers. */
export function ItemView({ item, onAnswered }: { item: Item; onAnswered(): void }) {
  const issue = useIssueDetail(item.issue).data;
  const { evidence } = item;
  const run = issue?.runs.at(-1);
  const lastCheck = issue?.checks.at(-1);
  const retry =
    issue && item.kind === "alert" && actionsOn(issue).find((each) => each.option === "retry");

  const lead = (
    <div className="decision">
      <div className="stack">
        <div className="cluster muted">
          <span>
            {item.critical ? "Critical alert" : spoken(item.kind)} {item.id}
            {item.expires && `, open until ${when(item.expires)}`}
          </span>
          {item.irreversible && <Badge tone="bad">Cannot be undone</Badge>}
        </div>
        <h2 className="title">
          {item.kind === "question" ? item.title.replace(/:.*/s, "") : visible(item.title)}
        </h2>
        {item.issue && (
          <div className="about">
            <IssueLink id={item.issue} />
            {run && (
              <Link href={consolePath([run.id])} className="button quiet">
                <SquareTerminal aria-hidden /> Console
              </Link>
            )}
          </div>
        )}
        {evidence && <Verdicts evidence={evidence} />}
        <Detail item={item} />
        {item.remedy && <Notice tone="info" text={item.remedy} />}
        {item.kind === "rework" && lastCheck?.status === "failed" && (
          <Checks checks={[lastCheck]} />
        )}
      </div>
      {evidence && <Proof evidence={evidence} />}
    </div>
  );
  const showsDiff = item.issue && (evidence || (item.kind === "alert" && item.takes_answer));
  return (
    <div className="inbox-item">
      {showsDiff ? (
        <Changes id={item.issue as string} lead={lead} />
      ) : (
        <>
          <Scroll label="Details">{lead}</Scroll>
          {run && (
            <section className="context">
              <h3 className="muted">
                What led to it: {run.agent} in {run.id}
              </h3>
              <TranscriptView
                key={run.id}
                id={run.id}
                worktree={run.worktree}
                live={run.ended === null}
              />
            </section>
          )}
        </>
      )}
      <Answers item={item} retry={retry || undefined} onAnswered={onAnswered} />
    </div>
  );
}

function Detail({ item: { kind, detail } }: { item: Item }) {
  if (!detail) return null;
  if (kind === "merge") return <Notice tone="info" text={detail} />;
  // What is to run, or be sent, is shown whole and exactly.
  return ["question", "review"].includes(kind) ? (
    <Markdown text={detail} />
  ) : (
    <Code text={detail} />
  );
}
