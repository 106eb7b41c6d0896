/** What needs the owner, what is being proved, and what is proved. */

import type { ReactNode } from "react";
import { Link } from "wouter";
import { useProject, useRecord, useTable, useWhere } from "../engine/mirror";
import type { Issue, Submission } from "../engine/schema";
import { Headline } from "../inbox/Inbox";
import { KindIcon, useWaiting } from "../inbox/Waiting";
import { IssueLink } from "../issues/IssueLink";
import { groupOf, isMerged } from "../issues/states";
import { number } from "../ui/format";
import { Mark } from "../ui/marks";

const SHOWN = 3;
const STAGES: Partial<Record<Submission["stage"], string>> = {
  checking: "checks",
  reviewing: "review",
  merging: "merging",
  landing: "merging",
};

const isBeingProved = (submission: Submission) => submission.stage in STAGES;

const isStuck = (issue: Issue) => groupOf(issue.state) === "stuck" && issue.blocker?.on !== "issue";

export function Glance() {
  const waiting = useWaiting();
  const stuck = useWhere("issues", isStuck).filter(
    ({ id }) => !waiting.some((item) => item.issue === id),
  );
  const { config, kill_switch: stopped } = useProject();
  const unable = useTable("agents").filter(
    (agent) => agent.problems.length && agent.id in config.agents,
  );
  const calm = stopped
    ? "Nothing runs until you release Stop all."
    : unable.length
      ? `${unable.map((agent) => agent.id).join(", ")} cannot run.`
      : "Nothing. You can walk away.";
  const proving = useWhere("submissions", isBeingProved);
  const merged = useWhere("issues", isMerged).toSorted((a, b) => b.merged_at - a.merged_at);
  return (
    <div className="glance">
      <Tile
        title="Needs you"
        href={waiting.length ? "/inbox" : "/issues?state=stuck"}
        count={waiting.length + stuck.length}
        none={calm}
        urgent
      >
        {waiting.slice(0, SHOWN).map((item) => (
          <Link key={item.id} href={`/inbox/${item.id}`} className="issue-line">
            <KindIcon item={item} />
            {item.issue && <span className="key">{item.issue}</span>}
            <span className="cut grow">
              <Headline item={item} />
            </span>
          </Link>
        ))}
        {stuck.slice(0, Math.max(0, SHOWN - waiting.length)).map(({ id }) => (
          <IssueLink key={id} id={id} />
        ))}
      </Tile>
      <Tile
        title="Being proved"
        href="/issues?state=review"
        count={proving.length}
        none="Handoffs are checked and reviewed here."
      >
        {proving.slice(0, SHOWN).map(({ id, issue, stage }) => (
          <IssueLink key={id} id={issue}>
            <span className="key small">{STAGES[stage]}</span>
          </IssueLink>
        ))}
      </Tile>
      <Tile
        title="Merged"
        href="/issues?state=done"
        count={merged.length}
        none="Work gets here only on your word."
      >
        {merged.slice(0, SHOWN).map((issue) => (
          <Merged key={issue.id} issue={issue} />
        ))}
      </Tile>
    </div>
  );
}

function Merged({ issue }: { issue: Issue }) {
  const flags = useRecord("submissions", issue.submission)?.flags ?? [];
  return (
    <IssueLink id={issue.id}>
      {flags.length > 0 && (
        <span
          className="cluster"
          role="img"
          aria-label="Flagged"
          title={flags.map((each) => each.detail).join("\n")}
        >
          <Mark tone="warn" />
        </span>
      )}
    </IssueLink>
  );
}

type TileProps = {
  title: string;
  href: string;
  count: number;
  none: string;
  urgent?: boolean;
  children: ReactNode;
};

function Tile({ title, href, count, none, urgent, children }: TileProps) {
  return (
    <section className={urgent && count ? "tile urgent" : "tile"} aria-label={title}>
      <h2>
        <Link href={href}>
          {title} <span className="count">{number(count)}</span>
        </Link>
      </h2>
      {count ? children : <p className="muted">{none}</p>}
    </section>
  );
}
