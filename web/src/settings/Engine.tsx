import { type ReactNode, useState } from "react";
import { api, reply } from "../engine/api";
import { about } from "../engine/connection";
import { mirror } from "../engine/mirror";
import type { BaselineResult, SweepReport } from "../engine/schema";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { download } from "../ui/download";
import { bytes, count } from "../ui/format";
import { Section } from "../ui/Page";
import { Code } from "../ui/Text";
import { Findings } from "./Findings";

type Show = (result: ReactNode) => void;

export function Engine() {
  const engine = about.use();
  const facts = {
    Repository: engine?.repository,
    "Data folder": engine?.data_folder,
    Version: engine?.version,
  };
  return (
    <>
      <Section title="Health">
        <div className="panel">
          <Chore
            title="Doctor"
            text="Says what is missing, and how to get it."
            button="Examine"
            act={doctor}
          />
          <Chore
            title="Checks on the base"
            text="Finds the tests that fail before any agent has touched them."
            button="Run the checks"
            act={baseline}
          />
          <Chore
            title="Notifications"
            text="Sends a test on every channel."
            button="Send a test"
            act={notify}
          />
          <Chore
            title="Event log"
            text="Verifies every hash, and replays all of it."
            button="Verify"
            act={rebuild}
          />
          <Chore
            title="Cleanup"
            text="Shows what closed issues left, before anything is removed."
            button="Look"
            act={(show) => clean(show, true)}
          />
        </div>
      </Section>
      <Section title="This engine">
        <div className="panel">
          {Object.entries(facts).map(([name, value]) => (
            <div key={name} className="entry">
              <span className="actor muted">{name}</span>
              <code>{value}</code>
            </div>
          ))}
          <Chore
            title="State"
            text="Every record that this page holds, as JSON."
            button="Save a copy"
            act={() => download("state.json", JSON.stringify(mirror.whole()))}
          />
          <Chore
            title="Sessions"
            text="Every browser then needs a new link."
            button="Sign all out…"
            act={signOut}
          />
          <Chore
            title="Engine"
            text="Live runs carry on without it."
            button="Stop the engine…"
            act={down}
          />
        </div>
      </Section>
    </>
  );
}

function Chore({
  title,
  text,
  button,
  act,
}: {
  title: string;
  text: string;
  button: string;
  act(show: Show): unknown;
}) {
  const [result, setResult] = useState<ReactNode>();
  return (
    <div>
      <div className="entry centred">
        <div className="grow">
          <b>{title}</b>
          <small>{text}</small>
        </div>
        <Button onClick={() => act(setResult)}>{button}</Button>
      </div>
      <div role="status">{result && <div className="stack log">{result}</div>}</div>
    </div>
  );
}

async function doctor(show: Show) {
  show(<Findings findings={await reply(api.POST("/api/doctor"))} />);
}

async function notify(show: Show) {
  const attempts = await reply(api.POST("/api/notify"));
  const findings = attempts.map(({ channel, sent, problem }) => ({
    status: sent ? "ok" : "failed",
    topic: channel,
    text: problem || "Sent.",
  }));
  show(findings.length ? <Findings findings={findings} /> : "No channel is on.");
}

async function rebuild(show: Show) {
  const { events, differed } = await reply(api.POST("/api/rebuild"));
  show(
    `Replayed ${count(events, "event")}; every hash is right. ${differed ? "The state differed, and is now the log's." : "Same state."}`,
  );
}

async function baseline(show: Show) {
  const checks = await reply(api.POST("/api/baseline"));
  const changed = checks.filter((each) => each.add.length + each.drop.length > 0);
  async function record() {
    await api.POST("/api/baseline/record", {
      body: { checks: changed.map(({ name, add, drop }) => ({ name, add, drop })) },
    });
    show("The known failures in acc.toml are up to date.");
  }
  show(
    <>
      {checks.map((check) => (
        <Tried key={check.name} check={check} />
      ))}
      {changed.length > 0 && (
        <Button onClick={record}>Update the known failures, which do not block work</Button>
      )}
    </>,
  );
}

function Tried({ check }: { check: BaselineResult }) {
  const lists = [
    ...check.add.map((id) => `Fails: ${id}`),
    ...check.drop.map((id) => `No longer fails: ${id}`),
  ];
  return (
    <>
      <Findings
        findings={[
          { status: check.status, topic: check.name, text: `${check.detail} ${check.remedy}` },
        ]}
      />
      {check.log_end && <Code text={check.log_end} lines={12} end />}
      {lists.length > 0 && <Code text={lists.join("\n")} lines={20} />}
    </>
  );
}

async function clean(show: Show, dry_run: boolean) {
  const report = await reply(api.POST("/api/clean", { params: { query: { dry_run } } }));
  const size = bytes(report.removed.reduce((sum, each) => sum + each.size, 0));
  show(
    <>
      <p>
        {report.removed.length
          ? `${dry_run ? "Would remove" : "Removed"} ${size}.`
          : "Nothing to remove."}
      </p>
      {report.removed.length + report.skipped.length > 0 && (
        <Code text={account(report)} lines={12} />
      )}
      {dry_run && report.removed.length > 0 && (
        <Button onClick={() => clean(show, false)}>
          Remove it. Uncommitted work is saved to a ref first
        </Button>
      )}
    </>,
  );
}

function account({ removed, skipped }: SweepReport) {
  const gone = removed.map(
    ({ kind, name, saved }) =>
      `${kind} ${name}${saved.length ? `, saved to ${saved.join(", ")}` : ""}`,
  );
  return [
    ...gone,
    ...skipped.map(({ kind, name, reason }) => `kept ${kind} ${name}: ${reason}`),
  ].join("\n");
}

function signOut() {
  ask({
    title: "Sign every browser out?",
    text: "`acc open` signs one in again.",
    confirm: "Sign out",
    act: () => api.DELETE("/api/sessions"),
  });
}

function down() {
  const text = "Runs carry on, but nothing starts, is checked or merges until you run `acc up`.";
  ask({
    title: "Stop the engine?",
    text,
    confirm: "Stop it",
    danger: true,
    act: () => api.POST("/api/down"),
  });
}
