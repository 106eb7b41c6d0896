import { ChevronRight } from "lucide-react";
import { useCallback, useEffect } from "react";
import { Link } from "wouter";
import { IssueTimeline } from "../audit/Timeline";
import { Changes } from "../diff/Changes";
import { useIssueDetail } from "../engine/answers";
import { useRecord, useWhere } from "../engine/mirror";
import type { Check, IssueDetail } from "../engine/schema";
import { Proof, Verdicts } from "../evidence/Proof";
import { useWaiting, Waiting } from "../inbox/Waiting";
import { Button } from "../ui/Button";
import { spoken, unmarked } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Menu, MenuItems } from "../ui/Menu";
import { Notice, Unanswered } from "../ui/Notice";
import { Page, Scroll, Section, Tabs } from "../ui/Page";
import { actionsOn, pushStatus } from "./actions";
import { issuePath } from "./IssueLink";
import { lastOpened } from "./IssueViews";
import { Lifecycle } from "./Lifecycle";
import { Properties } from "./Properties";
import { Releases } from "./Releases";
import { ReportView } from "./ReportView";
import { groupOf } from "./states";

const UP_FRONT: (string | undefined)[] = [
  "submit",
  "retry",
  "start",
  "assign",
  "release_candidate",
  "deployed",
  "verified",
];

export function IssuePage({ id, tab }: { id: string; tab?: string }) {
  const { data: issue, refusal } = useIssueDetail(id);
  const actions = issue ? actionsOn(issue) : [];
  // What waits for an answer has its own banner.
  const isAsked = useWaiting(issue?.key ?? id).some((item) => item.kind !== "alert");
  const first = !isAsked && actions.find((each) => UP_FRONT.includes(each.option));
  useEffect(() => lastOpened.set(id), [id]);

  const title = (
    <>
      <Link href="/issues" className="muted hoverable">
        Issues
      </Link>
      <ChevronRight aria-hidden className="muted" />
      <span className="fixed">{issue?.key ?? id}</span>
    </>
  );
  const tools = issue && (
    <>
      {(issue.kind ?? "implement") === "implement" && (
        <Tabs
          label="Parts of the issue"
          tabs={[
            { label: "Overview", href: issuePath(id), current: !tab },
            { label: "Changes", href: `${issuePath(id)}/changes`, current: tab === "changes" },
          ]}
        />
      )}
      {first && (
        <Button tone="primary" icon={first.icon} onClick={first.run}>
          {first.label}
        </Button>
      )}
      <Menu label={`Actions on ${issue.key}`}>
        <MenuItems actions={actions} />
      </Menu>
    </>
  );
  return (
    <Page title={title} tools={tools}>
      <Unanswered title="No such issue" refusal={refusal} />
      {issue && (tab === "changes" ? <Changes id={issue.key} /> : <Overview issue={issue} />)}
    </Page>
  );
}

function Overview({ issue }: { issue: IssueDetail }) {
  const submission = useRecord("submissions", useRecord("issues", issue.key)?.submission);
  const waiting = useWaiting(issue.key);
  const checks = issue.checks.filter((each) => each.subject === submission?.id);
  const trials = useWhere(
    "checks",
    useCallback((each: Check) => each.issue === issue.key && each.purpose === "trial", [issue.key]),
  );
  const earlier = [...trials, ...issue.checks.filter((each) => each.subject !== submission?.id)];
  const evidence = { ...issue, checks };
  const isStuck = groupOf(issue.state) === "stuck";
  const isOutdated = submission && ["returned", "void"].includes(submission.stage);
  return (
    <Scroll label="Overview">
      <div className="issue-page">
        <div className="prose">
          <div className="stack">
            <h2 className="title">{issue.title}</h2>
            <Lifecycle issue={issue} handedOff={!!submission && !isOutdated} />
            <Waiting items={waiting} />
            {issue.reason && !waiting.length && (
              <Notice
                tone={isStuck ? "warn" : "info"}
                text={`${spoken(issue.state)}: ${unmarked(issue.reason)}`}
              />
            )}
            {issue.drift && (
              <Notice tone="warn" text={`It is ${issue.drift}.`}>
                {issue.options.includes("push_status") && (
                  <Button onClick={() => pushStatus(issue.key)}>Write our status there</Button>
                )}
              </Notice>
            )}
            {issue.outsider && (
              <Notice
                tone="info"
                text={`It comes from ${issue.outsider}, who is not on the team. No rule assigns or merges it.`}
              />
            )}
            {issue.waits_for && !issue.options.includes("start") && (
              <Notice tone="info" text={`It waits for ${issue.waits_for}.`} />
            )}
          </div>
          {issue.body.trim() && <Markdown text={issue.body} />}
          {issue.report && <ReportView id={issue.key} />}
          {issue.handoff && (
            <Section
              title={
                isOutdated ? "Evidence of an earlier commit, which no longer counts" : "Evidence"
              }
            >
              <Verdicts evidence={evidence} />
            </Section>
          )}
          {(issue.kind ?? "implement") === "implement" && (
            <Proof evidence={evidence} earlier={earlier} />
          )}
          <Releases issue={issue} />
          <Section title="Activity">
            <IssueTimeline id={issue.key} />
          </Section>
        </div>
        <Properties issue={issue} />
      </div>
    </Scroll>
  );
}
