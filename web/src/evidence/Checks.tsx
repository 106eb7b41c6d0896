import { ChevronRight, Download } from "lucide-react";
import { useEffect, useState } from "react";
import { useAnswer } from "../engine/answers";
import { api, byId } from "../engine/api";
import type { Check } from "../engine/schema";
import { Button } from "../ui/Button";
import { download } from "../ui/download";
import { count, short, spoken, visible } from "../ui/format";
import { Badge, type Tone } from "../ui/marks";
import { Refused } from "../ui/Notice";
import { Code } from "../ui/Text";

const TONES: Record<ReturnType<typeof outcomeOf>, Tone> = {
  passed: "good",
  flaky: "warn",
  failed: "bad",
  error: "warn",
  running: "busy",
};
const PURPOSES: Record<string, string> = {
  base: "on the base",
  again: "tried again",
  old_tests: "the old tests on the new code",
  new_tests: "the new tests on the old code",
  trial: "the author's own trial",
};
const LOG_SHOWN = 200_000;

/** One that passed only on another try is no pass. */
export const outcomeOf = (check: Check) =>
  check.status === "passed" && check.flaky.length ? "flaky" : check.status;

/** The `others` are probes, and checks of other commits. They count for nothing here. */
export function Checks({ checks, others = [] }: { checks: Check[]; others?: Check[] }) {
  const [all, setAll] = useState(false);
  return (
    <div className="panel">
      {checks.map((check) => (
        <CheckRow key={check.id} check={check} counts={!check.set_aside} />
      ))}
      {all && others.map((check) => <CheckRow key={check.id} check={check} counts={false} />)}
      {others.length > 0 && !all && (
        <button type="button" className="entry more" onClick={() => setAll(true)}>
          Show {count(others.length, "other run")}
        </button>
      )}
    </div>
  );
}

function CheckRow({ check, counts }: { check: Check; counts: boolean }) {
  const [open, setOpen] = useState(counts && check.status === "failed");
  const outcome = outcomeOf(check);
  const lists = {
    "The author's to fix": check.own,
    "Failed, then passed on the same commit": check.flaky,
    "Fails on the base too": check.already_red,
    "Known failures": check.known,
  };
  const took = check.seconds ? `, ${check.seconds.toFixed(1)} s` : "";
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="entry">
        <ChevronRight aria-hidden className="twist muted" />
        <div className="grow">
          <b>{check.name}</b>{" "}
          {check.purpose ? (
            (PURPOSES[check.purpose] ?? check.purpose)
          ) : (
            <code className="muted">{visible(check.command)}</code>
          )}
          <small>
            At {short(check.sha)} in {check.runtime}
            {took}
            {check.detail !== "exit code 0" && check.detail && `: ${check.detail}`}
          </small>
        </div>
        {check.already_red.length > 0 && <Badge tone="warn">Already red</Badge>}
        <Badge tone={counts ? TONES[outcome] : undefined}>{spoken(outcome)}</Badge>
      </summary>
      {open && (
        <div className="stack log">
          {Object.entries(lists).map(
            ([title, ids]) =>
              ids.length > 0 && (
                <Code key={title} text={`${title}:\n${ids.join("\n")}`} lines={6} />
              ),
          )}
          <Log
            name={check.id}
            growing={check.status === "running"}
            read={() => api.GET("/api/checks/{id}/log", { ...byId(check.id), parseAs: "text" })}
          />
        </div>
      )}
    </details>
  );
}

type LogProps = { name: string; growing: boolean; read(): Promise<{ data?: string }> };

export function Log({ name, growing, read }: LogProps) {
  const [tick, setTick] = useState(0);
  const { data, refusal } = useAnswer(name, read, growing && tick);
  useEffect(() => {
    const timer = growing ? setInterval(() => setTick((each) => each + 1), 1000) : 0;
    return () => clearInterval(timer);
  }, [growing]);
  if (refusal) return <Refused refusal={refusal} />;
  if (!data) return <p className="muted">{growing ? "Nothing yet." : "The log is empty."}</p>;
  return (
    <>
      <Code text={data.slice(-LOG_SHOWN)} lines={16} end />
      {data.length > LOG_SHOWN && (
        <Button icon={Download} onClick={() => download(`${name}.log`, data)}>
          This is only its end. Save the whole log
        </Button>
      )}
    </>
  );
}
