import { GitMerge, GitPullRequestArrow, RefreshCw } from "lucide-react";
import { useState } from "react";
import { useAnswer } from "../engine/answers";
import { api, reply } from "../engine/api";
import { useTable, useVersion } from "../engine/mirror";
import type { Distance, Status, Update } from "../engine/schema";
import { IssueMenu } from "../issues/actions";
import { IssueLink, KeyLink } from "../issues/IssueLink";
import { recordRelease } from "../issues/Releases";
import { Button } from "../ui/Button";
import { capital, count, number, short, spoken } from "../ui/format";
import { Badge, type Tone } from "../ui/marks";
import { Notice, Unanswered } from "../ui/Notice";
import { Page, Scroll, Section } from "../ui/Page";
import { Words } from "../ui/Text";
import { toast } from "../ui/toasts";
import { OfferView } from "./OfferView";

const UPDATES: Record<Update["stage"], Tone> = {
  merging: "busy",
  landing: "busy",
  merged: "good",
  clashed: "warn",
  handed_over: "warn",
  failed: "bad",
};
const RECENT = 5;

export async function sync() {
  const { upstream, update } = await reply(api.POST("/api/sync", { body: {} }));
  toast(
    update
      ? `${upstream} is in the merge queue.`
      : `The integration branch has all of ${upstream}.`,
  );
}

export function Deliver() {
  const version = useVersion("projects", "changes", "updates", "submissions", "offers", "issues");
  const {
    data: status,
    refusal,
    refresh,
  } = useAnswer("status", () => api.GET("/api/status"), version);
  const offers = useTable("offers").slice(-RECENT).reverse();
  const updates = useTable("updates").slice(-RECENT).reverse();
  const tools = (
    <Button icon={RefreshCw} onClick={() => sync().then(refresh)}>
      Sync{status?.upstream && ` with ${status.upstream.name}`}
    </Button>
  );
  return (
    <Page title="Deliver" tools={tools}>
      <Scroll label="Delivery">
        <Unanswered refusal={refusal} />
        {status && (
          <div className="prose">
            <Standing status={status} />
            {status.upstream && <Unshipped upstream={status.upstream} />}
            {offers.length > 0 && (
              <Section title="Prepared">
                {offers.map((offer) => (
                  <OfferView
                    key={offer.id}
                    offer={offer}
                    isLatest={offer === offers[0]}
                    onDelivered={refresh}
                  />
                ))}
              </Section>
            )}
            <Unreleased issues={status.unreleased} />
            {updates.length > 0 && (
              <Section title="Syncs and reverts">
                <ul className="panel">
                  {updates.map((update) => (
                    <li key={update.id} className="entry">
                      <div className="grow">
                        {capital(update.kind)}: {update.words}
                        <small>
                          <Words text={update.problem} />
                        </small>
                      </div>
                      {update.issue && <KeyLink id={update.issue} />}
                      <Badge tone={UPDATES[update.stage]}>{spoken(update.stage)}</Badge>
                    </li>
                  ))}
                </ul>
              </Section>
            )}
          </div>
        )}
      </Scroll>
    </Page>
  );
}

function Standing({ status }: { status: Status }) {
  const { upstream, merge_queue: queue } = status;
  return (
    <div className="stack">
      <div className="figures">
        <div>
          Branch {status.integration_branch} <b>{short(status.tip)}</b>
        </div>
        <div>
          Merge queue <b className="cut">{queue.join(", ") || "Empty"}</b>
        </div>
        {upstream && (
          <div>
            Behind {upstream.name} <b>{count(upstream.behind, "commit")}</b>
          </div>
        )}
      </div>
      {queue.length > 0 && status.merging_waits_for && (
        <Notice tone="warn" text={`Merging waits: ${status.merging_waits_for}`} />
      )}
      {!upstream && (
        <Notice
          tone="info"
          text="No upstream branch was found. Name one under `[upstream]` in acc.toml."
        />
      )}
    </div>
  );
}

function Unshipped({ upstream: { name, remote, unshipped } }: { upstream: Distance }) {
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const own = useAnswer("checkout", () => api.GET("/api/checkout")).data?.branch;
  const chosen = unshipped.filter((key) => !leftOut.includes(key));
  const issues = chosen.length === unshipped.length ? [] : chosen;
  const prepare = (branch?: string) => api.POST("/api/offers", { body: { issues, branch } });
  if (!unshipped.length) {
    return (
      <Section title="Ready to deliver">
        <p className="muted">
          Nothing. Merged issues wait here until you open a pull request for them, or land them on
          your own branch. Nothing is pushed unasked.
        </p>
      </Section>
    );
  }
  const buttons = (
    <div className="cluster">
      {own && (
        <Button
          icon={GitMerge}
          tone={remote ? undefined : "primary"}
          disabled={!chosen.length}
          onClick={() => prepare(own)}
        >
          Prepare to land on {own}
        </Button>
      )}
      {remote && (
        <Button
          icon={GitPullRequestArrow}
          tone="primary"
          disabled={!chosen.length}
          onClick={() => prepare()}
        >
          Prepare a pull request
        </Button>
      )}
    </div>
  );
  return (
    <Section title={`${number(unshipped.length)} merged, and not yet in ${name}`} aside={buttons}>
      <ul className="panel">
        {unshipped.map((key) => (
          <li key={key} className="entry centred slim">
            <input
              type="checkbox"
              aria-label={`Include ${key}`}
              checked={chosen.includes(key)}
              onChange={({ target }) =>
                setLeftOut(
                  target.checked ? leftOut.filter((each) => each !== key) : [...leftOut, key],
                )
              }
            />
            <IssueLink id={key} />
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Unreleased({ issues }: { issues: Status["unreleased"] }) {
  if (!issues.length) return null;
  const all = (
    <Button
      onClick={() =>
        recordRelease(
          issues.map((each) => each.issue),
          "deployed",
        )
      }
    >
      Record a release…
    </Button>
  );
  return (
    <Section title="Awaiting release" aside={all}>
      <ul className="panel">
        {issues.map(({ issue, state, needs }) => (
          <li key={issue} className="entry centred slim">
            <IssueLink id={issue}>
              <span className="key small">
                {spoken(state)}
                {needs.length > 0 && `; needs ${needs.join(" and ")} evidence`}
              </span>
            </IssueLink>
            <IssueMenu id={issue} />
          </li>
        ))}
      </ul>
    </Section>
  );
}
