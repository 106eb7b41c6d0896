/** Text from the engine, agents and trackers. It is only ever shown, never run or fetched. */

import { type ReactNode, useState } from "react";
import { count, uncoloured, visible } from "./format";

const LONGEST_FOLDED = 4000;

/** A sentence of the engine's, which may quote a command in backticks. */
export function Words({ text }: { text: string }) {
  const parts = text.split(/`([^`\n]+)`/);
  return (
    <span className="words">
      {parts.map((part, index) =>
        index % 2 ? <code key={index}>{visible(part)}</code> : visible(part),
      )}
    </span>
  );
}

/** A link that leaves the dashboard. If its words do not say where to, its host follows. */
export function Outside({
  href,
  words,
  children,
}: {
  href: string;
  words?: string;
  children?: ReactNode;
}) {
  const url = /^https?:\/\//i.test(href) && URL.canParse(href) ? new URL(href) : null;
  if (!url) return children ?? href;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer" className="link">
      {children ?? href}
      {children && words !== href && ` (${url.host})`}
    </a>
  );
}

/** A line that is cut only until the owner asks for the rest. */
export function Clipped({ text, at }: { text: string; at: number }) {
  const [whole, setWhole] = useState(false);
  if (whole || text.length <= at) return visible(text);
  return (
    <>
      {visible(text.slice(0, at))}{" "}
      <button type="button" className="more" onClick={() => setWhole(true)}>
        Show {count(text.length - at, "more character")}
      </button>
    </>
  );
}

type CodeProps = { text: string; lines?: number; end?: boolean; open?: boolean };

/** Exact text. With `lines`, only that many show at first: from its `end`, for output. */
export function Code({ text, lines, end, open }: CodeProps) {
  const [opened, setOpened] = useState(false);
  const whole = (end ? uncoloured(text) : text).trimEnd();
  let part = whole;
  if (lines && !open && !opened) {
    const all = whole.split("\n");
    const some = (end ? all.slice(-lines) : all.slice(0, lines)).join("\n");
    const room = Math.max(LONGEST_FOLDED, lines * 200);
    part = end ? some.slice(-room) : some.slice(0, room);
  }
  const more = part !== whole && (
    <button type="button" className="more" onClick={() => setOpened(true)}>
      Show all {count(whole.split("\n").length, "line")}
    </button>
  );
  return (
    <div className="code">
      {end && more}
      <pre>{visible(part)}</pre>
      {!end && more}
    </div>
  );
}
