import { Hammer, Play, Power, RotateCw, ScrollText, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, byId } from "../engine/api";
import type { ServiceView, StackView, StackWish } from "../engine/schema";
import { IssueLink } from "../issues/IssueLink";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { capital } from "../ui/format";
import { Menu, MenuItems } from "../ui/Menu";
import { Mark } from "../ui/marks";
import { Notice } from "../ui/Notice";
import { Code } from "../ui/Text";
import { Logs } from "./Logs";
import { Preview, Status, TONES } from "./marks";

export function StackCard({ stack }: { stack: StackView }) {
  const [showsLogs, setShowsLogs] = useState(false);
  const isDown = stack.status === "down";
  const name = stack.issue ? `the stack of ${stack.issue}` : "the project's stack";
  const order = (action: StackWish["action"]) => () =>
    api.POST("/api/stacks/{id}", { ...byId(stack.id), body: { action } });
  const erase = () =>
    ask({
      title: `Delete the data of ${name}?`,
      text: "It is taken down, and its volumes and images are removed.",
      confirm: "Delete",
      danger: true,
      act: order("remove"),
    });
  const restart = { label: "Restart", icon: RotateCw, run: order("restart") };
  const actions = [
    { label: "Rebuild", icon: Hammer, run: order("rebuild") },
    ...(isDown ? [] : [restart]),
    { label: "Delete its data…", icon: Trash2, run: erase, danger: true },
  ];
  return (
    <section className="panel" aria-label={capital(name)}>
      <header className="entry centred">
        <h2 className="grow">
          {stack.issue ? (
            <IssueLink id={stack.issue} />
          ) : (
            <>
              Project <span className="key">on the proved tip</span>
            </>
          )}
        </h2>
        <Status stack={stack} />
        <div className="cluster">
          <Preview stack={stack} className="button" />
          {!isDown && (
            <Button
              icon={ScrollText}
              aria-expanded={showsLogs}
              onClick={() => setShowsLogs(!showsLogs)}
            >
              Logs
            </Button>
          )}
          {["down", "failed", "degraded"].includes(stack.status) && (
            <Button icon={Play} onClick={order("up")}>
              {isDown ? "Bring up" : "Try again"}
            </Button>
          )}
          {!isDown && (
            <Button icon={Power} onClick={order("down")} disabled={stack.status === "stopping"}>
              Take down
            </Button>
          )}
          <Menu label={`More for ${name}`}>
            <MenuItems actions={actions} />
          </Menu>
        </div>
      </header>
      {!isDown && stack.services.map((each) => <Service key={each.name} {...each} />)}
      {stack.problem && (
        <div className="entry stack">
          <Notice tone="bad" text={stack.problem} />
          {stack.log_end && !showsLogs && <Code text={stack.log_end} lines={6} end />}
        </div>
      )}
      {!isDown && showsLogs && <Logs stack={stack} />}
    </section>
  );
}

function Service({ name, health, ports }: ServiceView) {
  return (
    <div className="entry service">
      <Mark tone={health ? TONES[health] : "none"} />
      <span>{name}</span>
      <span className="muted">{capital(health ?? "not started")}</span>
      <ul>
        {ports.map(({ port, target, protocol }) => (
          <li key={port}>
            <code>127.0.0.1:{port}</code>
            <code className="muted">
              {` → ${target}`}
              {protocol !== "tcp" && `/${protocol}`}
            </code>
          </li>
        ))}
      </ul>
    </div>
  );
}
