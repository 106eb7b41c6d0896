/** What is known of one commit, and who or what says so. */

import type { Check, Claim, IssueDetail, Review } from "../engine/schema";
import { actorName, capital, count, short, spoken, visible } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Badge, type Tone } from "../ui/marks";
import { Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Words } from "../ui/Text";
import { Checks, outcomeOf } from "./Checks";
import { Criteria } from "./Criteria";
import { Tests } from "./Tests";
import "./evidence.css";

type Evidence = Pick<
  IssueDetail,
  | "sha"
  | "handoff"
  | "handoff_source"
  | "claims"
  | "checks"
  | "flags"
  | "review"
  | "reviewer"
  | "acceptance"
  | "probes"
  | "tests"
>;

const CLAIMS: Record<Claim["status"], Tone> = {
  verified: "good",
  claimed: "unsure",
  contradicted: "bad",
};
const HANDOFFS: Record<string, string> = {
  skeleton: "Handoff, pieced together by us",
  owner: "Your handoff",
};

/** All of it in one line. */
export function Verdicts({
  evidence: { checks, claims, review, reviewer, flags, tests },
}: {
  evidence: Evidence;
}) {
  const tally = <T extends { status: string }>(all: T[], status: T["status"]) =>
    all.filter((each) => each.status === status).length;
  const badge = (n: number, noun: string, status: string, tone: Tone) =>
    n > 0 && <Badge tone={tone}>{`${count(n, noun)} ${status}`}</Badge>;
  const ran = checks.filter((each) => !each.set_aside).map((each) => ({ status: outcomeOf(each) }));
  const approves = review?.verdict === "approve";
  return (
    <div className="cluster">
      {badge(flags.length, "flag", "", "warn")}
      {!checks.length && <Badge tone="unsure">No check has run</Badge>}
      {badge(tally(ran, "failed"), "check", "failed", "bad")}
      {badge(tally(ran, "error"), "check", "gave no result", "warn")}
      {badge(tally(ran, "flaky"), "check", "flaky", "warn")}
      {badge(tally(ran, "running"), "check", "running", "busy")}
      {badge(tally(ran, "passed"), "check", "passed", "good")}
      {badge(
        checks.reduce((sum, each) => sum + each.known.length, 0),
        "known failure",
        "",
        "warn",
      )}
      {badge(tests?.proving.length ?? 0, "proving test", "", "good")}
      {badge(tally(claims, "contradicted"), "claim", "contradicted", "bad")}
      {badge(tally(claims, "claimed"), "claim", "unverified", "unsure")}
      {badge(tally(claims, "verified"), "claim", "verified", "good")}
      <Badge tone={review ? (approves ? "good" : "bad") : "none"}>
        {review
          ? `${approves ? "Approved" : "Changes requested"} by ${actorName(reviewer ?? "")}`
          : "Not reviewed"}
      </Badge>
    </div>
  );
}

type Props = { evidence: Evidence; earlier?: Check[] };

export function Proof({ evidence, earlier = [] }: Props) {
  const { handoff, claims, checks, flags, review } = evidence;
  const reviewer = actorName(evidence.reviewer ?? "");
  return (
    <div className="proof">
      {flags.length > 0 && (
        <div className="stack preflight whole">
          {flags.map(({ kind, detail }, index) => (
            <Notice key={index} tone="warn" text={`${spoken(kind)}: ${detail}`} />
          ))}
        </div>
      )}
      {handoff && (
        <Section
          title={HANDOFFS[evidence.handoff_source ?? ""] ?? "The author says"}
          aside={<code className="muted">{short(evidence.sha ?? "")}</code>}
        >
          <Markdown text={handoff.done + (handoff.next && `\n\nNext: ${handoff.next}`)} />
        </Section>
      )}
      {review && <Reviewed review={review} reviewer={reviewer} />}
      <div className="proof-runs">
        <Criteria results={evidence.acceptance} />
        {evidence.tests && <Tests report={evidence.tests} />}
      </div>
      {(checks.length > 0 || earlier.length > 0 || claims.length > 0) && (
        <div className="proof-runs">
          {checks.length + earlier.length > 0 && (
            <Section title="Checks that we ran">
              <Checks checks={checks} others={[...evidence.probes, ...earlier.toReversed()]} />
            </Section>
          )}
          {claims.length > 0 && <Claims claims={claims} />}
        </div>
      )}
    </div>
  );
}

function Claims({ claims }: { claims: Claim[] }) {
  return (
    <Section title="The author's claims">
      <ul className="panel">
        {claims.map(({ command, result, status, reason }, index) => (
          <li key={index} className="entry">
            <div className="grow">
              <code>{visible(command)}</code> {result && <span className="muted">→ {result}</span>}
              {reason && (
                <small>
                  <Words text={capital(reason)} />
                </small>
              )}
            </div>
            <Badge tone={CLAIMS[status]}>{spoken(status)}</Badge>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Reviewed({ review, reviewer }: { review: Review; reviewer: string }) {
  return (
    <Section title={reviewer === "you" ? "Your review" : `Review by ${reviewer}`}>
      <Markdown text={review.summary || "No summary was given."} />
      {review.findings.length > 0 && (
        <ul className="panel">
          {review.findings.map(({ title, severity, detail, path }, index) => (
            <li key={index} className="entry">
              <div className="grow">
                {title} {path && <code className="muted">{path}</code>}
                {detail && <small>{detail}</small>}
              </div>
              <Badge tone={["major", "blocker"].includes(severity) ? "warn" : undefined}>
                {spoken(severity)}
              </Badge>
            </li>
          ))}
        </ul>
      )}
    </Section>
  );
}
