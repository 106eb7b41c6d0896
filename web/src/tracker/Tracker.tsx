import { ArrowDownUp, RefreshCw } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { useAnswer } from "../engine/answers";
import { api, ofIssue } from "../engine/api";
import { useVersion } from "../engine/mirror";
import type { Drifted, TrackerReport, WaitingWrite } from "../engine/schema";
import { useWaiting, Waiting } from "../inbox/Waiting";
import { IssueMenu } from "../issues/actions";
import { IssueLink, KeyLink } from "../issues/IssueLink";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { capital, number } from "../ui/format";
import { Empty, Notice, Unanswered } from "../ui/Notice";
import { Page, Scroll, Section, When } from "../ui/Page";
import { Words } from "../ui/Text";
import "./tracker.css";

const STEP = 50;
/** A poll that finds nothing, and a write that fails, change no record. */
const LOOK_EVERY = 2000;

export function Tracker() {
  const version = useVersion("projects", "issues", "alerts");
  const answer = useAnswer("tracker", () => api.GET("/api/tracker"), version);
  const { data: report, refusal, refresh } = answer;
  useEffect(() => {
    const timer = setInterval(refresh, LOOK_EVERY);
    return () => clearInterval(timer);
  }, [refresh]);
  const isLocal = report?.kind === "local";
  const tools = report && !isLocal && (
    <Button icon={RefreshCw} onClick={() => api.POST("/api/tracker/pull").then(refresh)}>
      Read it now
    </Button>
  );
  if (isLocal && !report.writes.length) {
    return (
      <Page title="Tracker">
        <Empty
          icon={ArrowDownUp}
          title="Issues are kept on this machine"
          text="Read them from GitHub or Linear instead. Nothing is written there until you go live."
        >
          <Link href="/settings/tracker" className="button">
            Connect a tracker
          </Link>
        </Empty>
      </Page>
    );
  }
  return (
    <Page title="Tracker" tools={tools}>
      <Scroll label="Tracker">
        <Unanswered refusal={refusal} />
        {report && <Report report={report} refresh={refresh} />}
      </Scroll>
    </Page>
  );
}

function Report({ report, refresh }: { report: TrackerReport; refresh(): void }) {
  const write = (each: WaitingWrite) => <Write write={each} onDropped={refresh} />;
  const asked = useWaiting().filter((each) => each.kind === "tracker_backlog");
  const isInStep = report.polled_at && !report.problem && !report.drift.length;
  return (
    <div className="prose">
      <div className="stack">
        <div className="figures">
          <div>
            {capital(report.name)} <b className="cut">{report.place || "All teams"}</b>
          </div>
          <div>
            Mode <b>{report.live ? "Live" : "Dry run"}</b>
          </div>
          <div>
            Issues <b>{number(report.issues)}</b>
          </div>
          <div>
            Last read <b>{report.polled_at ? <When epoch={report.polled_at} /> : "Not yet"}</b>
          </div>
        </div>
        {report.problem && <Notice tone="bad" text={report.problem} />}
        {report.importing !== null && !report.problem && (
          <Notice tone="info" text={`Importing: ${number(report.importing)} read so far.`} />
        )}
        {!report.live && (
          <Notice tone="info" text={`Nothing is written to ${report.name} until you go live.`}>
            <Link href="/settings/tracker" className="button">
              Settings
            </Link>
          </Notice>
        )}
        <Waiting items={asked} />
        {isInStep && !report.writes.length && (
          <p className="muted">In step. No write waits, and nothing has drifted.</p>
        )}
      </div>
      <Entries
        title="Waiting to be written"
        of={report.writes.filter((each) => !each.held)}
        draw={write}
      />
      <Entries
        title={report.live ? "Held back" : "Would be written"}
        of={report.writes.filter((each) => each.held)}
        draw={write}
      />
      <Entries title="Drift" of={report.drift} draw={(each) => <Drift {...each} />} />
      <Entries
        title="Done once the upstream branch has them"
        of={report.awaiting_upstream}
        draw={(key) => <IssueLink id={key} />}
      />
    </div>
  );
}

type EntriesProps<T> = { title: string; of: T[]; draw(each: T): React.ReactNode };

function Entries<T>({ title, of, draw }: EntriesProps<T>) {
  const [shown, setShown] = useState(STEP);
  if (!of.length) return null;
  return (
    <Section title={title} aside={<span className="muted count">{number(of.length)}</span>}>
      <ul className="panel">
        {of.slice(0, shown).map((each) => (
          <li key={JSON.stringify(each)} className="entry tracked">
            {draw(each)}
          </li>
        ))}
      </ul>
      {of.length > shown && (
        <div>
          <Button onClick={() => setShown(shown * 2)}>Show more</Button>
        </div>
      )}
    </Section>
  );
}

function Write({ write, onDropped }: { write: WaitingWrite; onDropped(): void }) {
  const drop = () =>
    ask({
      title: `Drop the writes for ${write.issue}?`,
      text: "None of them is sent. Its follow-ups are filed on this machine instead.",
      confirm: "Drop them",
      danger: true,
      act: () => api.DELETE("/api/tracker/writes/{key}", ofIssue(write.issue)).then(onDropped),
    });
  return (
    <>
      <KeyLink id={write.issue} />
      <div className="grow">
        {write.text ? (
          <details>
            <summary>{capital(write.what)}</summary>
            <pre>{write.text}</pre>
          </details>
        ) : (
          capital(write.what)
        )}
        {write.failure && (
          <small>
            <Words text={write.failure} />
          </small>
        )}
      </div>
      <Button tone="quiet" label={`Drop the writes for ${write.issue}`} onClick={drop}>
        Drop…
      </Button>
    </>
  );
}

function Drift({ issue, drift }: Drifted) {
  return (
    <>
      <div className="grow">
        <IssueLink id={issue} />
        <small>{capital(drift)}</small>
      </div>
      <IssueMenu id={issue} />
    </>
  );
}
