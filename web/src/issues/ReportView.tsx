/** What a lead, a researcher or QA has handed in. */

import { Pencil, Plus } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import { useAnswer } from "../engine/answers";
import { api, ofIssue } from "../engine/api";
import { useRecord, useVersion } from "../engine/mirror";
import type { PlanItem, ReportDetail } from "../engine/schema";
import { Button } from "../ui/Button";
import { showDialog } from "../ui/dialogs";
import { count, visible } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Badge } from "../ui/marks";
import { Section } from "../ui/Page";
import { issuePath, KeyLink } from "./IssueLink";
import { PlanItemDialog } from "./PlanDialogs";
import { PlanGraph } from "./PlanGraph";
import { PRIORITIES, StateIcon } from "./states";
import "./plans.css";

const NAMES: Record<string, string> = { plan: "Plan", research: "Note", qa: "QA report" };
const SET_ASIDE: Record<string, string> = { returned: ", sent back", void: ", set aside" };

export function ReportView({ id, onShown }: { id: string; onShown?(decision: string): void }) {
  const ask = () => api.GET("/api/issues/{key}/report", ofIssue(id));
  const report = useAnswer(id, ask, useVersion("reports", "decisions")).data;
  useEffect(() => onShown?.(report?.decision ?? ""), [report, onShown]);
  if (!report) return null;
  const { items, decision } = report;
  const add = decision && items.length > 0 && (
    <Button icon={Plus} onClick={() => showDialog(<PlanItemDialog plan={report} />)}>
      Add an issue
    </Button>
  );
  const title = `${NAMES[report.kind]} by ${report.agent}${SET_ASIDE[report.stage] ?? ""}`;
  return (
    <Section title={title} aside={add}>
      <div className="stack">
        <Markdown text={report.text || report.summary} />
        {items.length > 1 && (
          <PlanGraph items={items} draw={(item) => <Node item={item} plan={report} />} />
        )}
        {items.length > 0 && (
          <ol className="panel" aria-label={count(items.length, "issue")}>
            {items.map((item) => (
              <Row key={item.id} item={item} plan={report} />
            ))}
          </ol>
        )}
      </div>
    </Section>
  );
}

type Props = { item: PlanItem; plan: ReportDetail };

function Node({ item, plan }: Props) {
  const issue = useRecord("issues", plan.keys[item.id]);
  const content = (
    <>
      <span className="cluster">
        {issue && <StateIcon state={issue.state} />}
        <span className="key cut">{issue?.id ?? item.id}</span>
      </span>
      <span className="cut" title={item.title}>
        {item.title}
      </span>
    </>
  );
  return issue ? (
    <Link href={issuePath(issue.id)} className="plan-node">
      {content}
    </Link>
  ) : (
    <div className="plan-node">{content}</div>
  );
}

function Row({ item, plan }: Props) {
  const key = plan.keys[item.id];
  const facts = [
    `For ${item.assignee || "whoever suits it"}${plan.billing.includes(item.assignee) ? ", who bills" : ""}`,
    item.depends_on.length > 0 && `after ${item.depends_on.join(", ")}`,
    item.kind === "implement" && `may change ${item.scope.join(", ") || "everything"}`,
    plan.unasked.includes(item.id) && "merges unasked",
  ];
  return (
    <li className="entry plan-item">
      <div className="grow stack">
        <div>
          <div className="cluster">
            {key ? <KeyLink id={key} /> : <span className="key">{item.id}</span>}
            <b>{visible(item.title)}</b>
            {item.priority !== "none" && <Badge>{PRIORITIES[item.priority]}</Badge>}
            {item.labels.map((label) => (
              <Badge key={label}>{label}</Badge>
            ))}
          </div>
          <small>{facts.filter(Boolean).join(" · ")}</small>
        </div>
        {/* What the owner agrees to is shown whole and exactly, so never as Markdown. */}
        {item.description && <p className="plan-words">{visible(item.description)}</p>}
        <ul className="plan-criteria">
          {item.criteria.map((text) => (
            <li key={text}>{visible(text)}</li>
          ))}
        </ul>
      </div>
      {plan.decision && (
        <Button
          tone="quiet"
          icon={Pencil}
          label={`Edit ${item.id}`}
          onClick={() => showDialog(<PlanItemDialog plan={plan} item={item} />)}
        />
      )}
    </li>
  );
}
