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

const TONES: Record<Check["status"], Tone> = {
  passed: "good",
  failed: "bad",
  error: "warn",
  running: "busy",
};
const LOG_SHOWN = 200_000;

export function Checks({ checks, earlier = [] }: { checks: Check[]; earlier?: Check[] }) {
  const [all, setAll] = useState(false);
  return (
    <div className="panel">
      {[...checks, ...(all ? earlier.toReversed() : [])].map((check) => (
        <CheckRow key={check.id} check={check} />
      ))}
      {earlier.length > 0 && !all && (
        <button type="button" className="entry more" onClick={() => setAll(true)}>
          Show {count(earlier.length, "check")} of other commits
        </button>
      )}
    </div>
  );
}

function CheckRow({ check }: { check: Check }) {
  const [open, setOpen] = useState(check.status === "failed");
  const took = check.seconds ? `, ${check.seconds.toFixed(1)} s` : "";
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="entry">
        <ChevronRight aria-hidden className="twist muted" />
        <div className="grow">
          <b>{check.name}</b> <code className="muted">{visible(check.command)}</code>
          <small>
            At {short(check.sha)} in {check.runtime}
            {took}
            {check.detail !== "exit code 0" && check.detail && `: ${check.detail}`}
          </small>
        </div>
        <Badge tone={TONES[check.status]}>{spoken(check.status)}</Badge>
      </summary>
      {open && (
        <div className="stack log">
          {check.known.length > 0 && (
            <Code text={`Known failures:\n${check.known.join("\n")}`} lines={6} />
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
