import { SquareTerminal } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { consolePath } from "../consoles/runs";
import { TranscriptView } from "../consoles/TranscriptView";
import { Changes } from "../diff/Changes";
import { useIssueDetail } from "../engine/answers";
import { useRecord } from "../engine/mirror";
import type { Item } from "../engine/schema";
import { Proof, Verdicts } from "../evidence/Proof";
import { actionsOn } from "../issues/actions";
import { IssueLink } from "../issues/IssueLink";
import { ReportView } from "../issues/ReportView";
import { count, spoken, visible, when } from "../ui/format";
import { Badge } from "../ui/marks";
import { Notice } from "../ui/Notice";
import { Scroll } from "../ui/Page";
import { Code } from "../ui/Text";
import { Answers } from "./Answers";
import { withoutAnswers } from "./Waiting";

/** One Decision or alert: the exact action, all that bears on it, and the answers. */
export function ItemView({ item, onAnswered }: { item: Item; onAnswered(): void }) {
  const issue = useIssueDetail(item.issue).data;
  const submission = useRecord("issues", item.issue)?.submission;
  const [shown, setShown] = useState<string>();
  // Work that is out of tries is judged by its last handoff.
  const last = item.kind === "rework" &&
    issue && { ...issue, checks: issue.checks.filter((each) => each.subject === submission) };
  const evidence = item.evidence || last;
  const needsDiff = item.evidence && ["merge", "review"].includes(item.kind);
  const isReport = ["plan", "report"].includes(item.kind);
  const isLoading = isReport ? shown !== item.id : needsDiff && shown === undefined;
  const isMissing = needsDiff && shown !== item.evidence?.sha;
  const diff = isLoading ? "loading" : isMissing ? "missing" : "shown";
  const run = issue?.runs.at(-1);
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
          {item.kind === "question"
            ? item.title.replace(/:.*/s, "")
            : visible(withoutAnswers(item.title))}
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
        {item.drift && <Notice tone="warn" text={`It is ${item.drift}.`} />}
        {evidence && <Verdicts evidence={evidence} />}
        {!isReport && <Detail item={item} />}
        {item.remedy && <Notice tone="info" text={item.remedy} />}
      </div>
      {isReport && item.issue && <ReportView id={item.issue} onShown={setShown} />}
      {evidence && <Proof evidence={evidence} />}
    </div>
  );
  const showsDiff = item.issue && (evidence || (item.kind === "alert" && item.takes_answer));
  return (
    <div className="inbox-item">
      {showsDiff ? (
        <Changes id={item.issue as string} lead={lead} onShown={setShown} />
      ) : (
        <>
          <Scroll label="Details">{lead}</Scroll>
          {run && !isReport && (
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
      <Answers item={item} diff={diff} retry={retry || undefined} onAnswered={onAnswered} />
    </div>
  );
}

function Detail({ item: { kind, detail } }: { item: Item }) {
  // The detail of a rework is what its author was told, and the evidence says the same.
  if (!detail || kind === "rework") return null;
  if (kind === "merge") return <Notice tone="info" text={detail} />;
  // What the owner agrees to is shown whole and exactly, so never as Markdown.
  if (["question", "review"].includes(kind)) return <p className="exact">{visible(detail)}</p>;
  const lines = detail.trimEnd().split("\n").length;
  return (
    <>
      {lines > 5 && <p className="muted">{count(lines, "line")}:</p>}
      <Code text={detail} />
    </>
  );
}
