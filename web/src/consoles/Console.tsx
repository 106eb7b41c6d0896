import { ArrowUp, CircleStop, FileText, Search, X } from "lucide-react";
import { memo, useState } from "react";
import { api, byId, command } from "../engine/api";
import { useRecord } from "../engine/mirror";
import type { Run } from "../engine/schema";
import { Log } from "../evidence/Checks";
import { useWaiting, Waiting } from "../inbox/Waiting";
import { IssueLink } from "../issues/IssueLink";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { useDraft } from "../ui/drafts";
import { amount, count } from "../ui/format";
import { Avatar } from "../ui/marks";
import { Notice } from "../ui/Notice";
import { Elapsed, Scroll } from "../ui/Page";
import { attempt } from "../ui/toasts";
import { RunMark, standing } from "./runs";
import { TranscriptView } from "./TranscriptView";

export const Console = memo(({ id, onClose }: { id: string; onClose(id: string): void }) => {
  const run = useRecord("runs", id);
  const [view, setView] = useState<"plain" | "find" | "errors">("plain");
  const toggle = (to: typeof view) => setView(view === to ? "plain" : to);
  const close = <Button tone="quiet" icon={X} label={`Close ${id}`} onClick={() => onClose(id)} />;
  if (!run) {
    return (
      <section className="console" aria-label={id}>
        <header>
          <h2 className="grow">There is no run {id}</h2>
          {close}
        </header>
      </section>
    );
  }
  const isLive = run.ended === null;
  return (
    <section className="console" aria-label={`Console ${run.id}`}>
      <header>
        <Avatar name={run.agent} />
        <h2 className="cut">{run.agent}</h2>
        <span className="key">{run.id}</span>
        <RunMark run={run} />
        <span className="muted grow cut">
          <Elapsed from={run.started} to={run.ended} />
        </span>
        <Button
          tone="quiet"
          icon={Search}
          label="Find"
          aria-pressed={view === "find"}
          onClick={() => toggle("find")}
        />
        <Button
          tone="quiet"
          icon={FileText}
          label="Set-up and error output"
          aria-pressed={view === "errors"}
          onClick={() => toggle("errors")}
        />
        {isLive && (
          <Button
            tone="quiet"
            icon={CircleStop}
            label={`Stop ${run.id}`}
            onClick={() => stop(run)}
          />
        )}
        {close}
      </header>
      <div className="console-issue">
        <IssueLink id={run.issue} />
      </div>
      {view === "errors" ? (
        <Scroll label={`Error output of ${id}`}>
          <div className="stack log">
            <Log
              name={id}
              growing={isLive}
              read={() => api.GET("/api/runs/{id}/stderr", { ...byId(id), parseAs: "text" })}
            />
          </div>
        </Scroll>
      ) : (
        <TranscriptView
          id={id}
          worktree={run.worktree}
          live={isLive}
          finding={view === "find"}
          onStopFinding={() => setView("plain")}
        />
      )}
      <footer>
        {!isLive && <Ending run={run} />}
        <Say run={run} />
      </footer>
    </section>
  );
});

function stop({ id, issue, agent }: Run) {
  const text = `${agent} stops, with every process that it started. Its work stays, and you can retry ${issue}.`;
  ask({ title: `Stop ${id}?`, text, confirm: "Stop", act: () => command("stop_run", { run: id }) });
}

function Say({ run }: { run: Run }) {
  const [text = "", setText] = useDraft<string>(run.id);
  const isLive = run.ended === null;
  const waiting = useWaiting(run.issue);
  async function send() {
    if (!text.trim()) return;
    setText("");
    const sent = isLive
      ? command("send_message", { run: run.id, text })
      : command("retry", { issue: run.issue, message: text });
    await sent.catch((refusal) => {
      setText(text);
      throw refusal;
    });
  }
  function pressed(event: React.KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || !isLive) return;
    event.preventDefault();
    attempt(send);
  }
  if (!isLive && !text) return null;
  return (
    <>
      <Waiting items={waiting} />
      <div className="say">
        <textarea
          rows={1}
          aria-label={`Message to ${run.agent}`}
          placeholder={`Message ${run.agent}`}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={pressed}
        />
        {isLive ? (
          <Button icon={ArrowUp} label="Send" onClick={send} />
        ) : (
          <Button onClick={send}>Retry with this</Button>
        )}
      </div>
    </>
  );
}

function Ending({ run }: { run: Run }) {
  const tokens = run.usage.input_tokens + run.usage.output_tokens;
  const facts = [
    standing(run),
    count(run.commands, "command"),
    count(run.edits, "edit"),
    tokens && `${amount(tokens)} tokens`,
  ];
  return (
    <>
      {run.failure && run.detail && <Notice tone="warn" text={run.detail.slice(0, 500)} />}
      <p className="muted small ending">{facts.filter(Boolean).join(" · ")}</p>
    </>
  );
}
