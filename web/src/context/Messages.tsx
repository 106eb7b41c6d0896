import { MessagesSquare, UserRound } from "lucide-react";
import { useState } from "react";
import { useAnswer } from "../engine/answers";
import { api, command } from "../engine/api";
import { useRecord, useVersion } from "../engine/mirror";
import type { ShownMessage } from "../engine/schema";
import { KeyLink } from "../issues/IssueLink";
import { Button } from "../ui/Button";
import { useDraft } from "../ui/drafts";
import { Options } from "../ui/Field";
import { Avatar, Badge } from "../ui/marks";
import { Empty, Unanswered } from "../ui/Notice";
import { Scroll, When } from "../ui/Page";
import { Clipped } from "../ui/Text";
import { attempt } from "../ui/toasts";
import "./messages.css";

export function Messages() {
  const team = Object.keys(useRecord("projects", "project")?.config.agents ?? {});
  const { data: page, refusal } = usePage();
  return (
    <Scroll label="Team messages">
      <div className="prose">
        {team.length > 0 && <Compose team={team} />}
        <Unanswered refusal={refusal} />
        {page?.messages.length === 0 && (
          <Empty
            icon={MessagesSquare}
            title="No messages yet"
            text="What agents write to each other shows here, with what you write to them."
          />
        )}
        {page?.messages[0] && (
          <ul className="panel">
            <Entries {...page} />
          </ul>
        )}
      </div>
    </Scroll>
  );
}

/** Each page begins where the one above it ends, which moves as messages come. */
function usePage(before?: number) {
  const ask = () => api.GET("/api/messages", { params: { query: { before } } });
  return useAnswer("messages", ask, `${useVersion("messages")} ${before}`);
}

function Entries({ messages, next }: { messages: ShownMessage[]; next: number | null }) {
  const [wantsOlder, setWantsOlder] = useState(false);
  return (
    <>
      {messages.map((message) => (
        <Entry key={message.seq} {...message} />
      ))}
      {next !== null && wantsOlder && <Older before={next} />}
      {next !== null && !wantsOlder && (
        <li className="entry">
          <Button onClick={() => setWantsOlder(true)}>Show older</Button>
        </li>
      )}
    </>
  );
}

function Older({ before }: { before: number }) {
  const { data: page } = usePage(before);
  return page && <Entries {...page} />;
}

function Entry({ sender, issue, to, time, text }: ShownMessage) {
  const unread = to.filter((each) => !each.read).map((each) => each.agent);
  return (
    <li className="entry team-message">
      {sender === null ? (
        <span aria-hidden className="avatar own">
          <UserRound />
        </span>
      ) : (
        <Avatar name={sender} />
      )}
      <div className="grow">
        <div className="cluster">
          <b>{sender ?? "You"}</b>
          {issue && <KeyLink id={issue} />}
          <span className="muted grow">to {to.map((each) => each.agent).join(", ")}</span>
          {unread.length > 0 && (
            <Badge>{unread.length < to.length ? `Unread by ${unread.join(", ")}` : "Unread"}</Badge>
          )}
          <span className="muted">
            <When epoch={time} />
          </span>
        </div>
        <p className="exact">
          <Clipped text={text} at={600} />
        </p>
      </div>
    </li>
  );
}

function Compose({ team }: { team: string[] }) {
  const [text = "", setText] = useDraft<string>("team message");
  const [chosen = "", setChosen] = useDraft<string>("team message to");
  const to = team.includes(chosen) ? chosen : "all";
  async function send() {
    if (!text.trim()) return;
    setText("");
    await command("write_to_team", { to, text }).catch((refusal) => {
      setText(text);
      throw refusal;
    });
  }
  function pressed(event: React.KeyboardEvent) {
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) attempt(send);
  }
  return (
    <div className="stack">
      <textarea
        rows={3}
        aria-label="Message"
        placeholder={`Write to ${to === "all" ? "the whole team" : to}`}
        maxLength={20_000}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={pressed}
      />
      <div className="cluster">
        <span className="muted grow">
          An agent at work hears it at once. An idle one is not woken.
        </span>
        <select aria-label="To" value={to} onChange={(event) => setChosen(event.target.value)}>
          <option value="all">Everyone</option>
          <Options of={team} />
        </select>
        <Button tone="primary" disabled={!text.trim()} onClick={send}>
          Send
        </Button>
      </div>
    </div>
  );
}
