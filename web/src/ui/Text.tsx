/** Text from the engine, agents and trackers. It is only ever shown, never run or fetched. */

import { memo, type ReactNode, useState } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "./Boundary";
import { count, uncoloured, visible } from "./format";

// Past these, Markdown can take seconds to parse.
const LONGEST_MARKDOWN = 30_000;
const MOST_MARKS = 2000;
const LONGEST_FOLDED = 4000;

/** A sentence of the engine's, which may quote a command in backticks. */
export function Words({ text }: { text: string }) {
  const parts = text.split(/`([^`\n]+)`/);
  return (
    <span className="words">
      {parts.map((part, index) => (index % 2 ? <code key={index}>{visible(part)}</code> : part))}
    </span>
  );
}

export function Outside({ href, children }: { href?: string; children: ReactNode }) {
  if (!href || !/^https?:\/\//i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer" className="link">
      {children}
    </a>
  );
}

const heading: Components["h1"] = ({ children }) => <p className="heading">{children}</p>;
const PARTS: Components = {
  ...Object.fromEntries(["h1", "h2", "h3", "h4", "h5", "h6"].map((tag) => [tag, heading])),
  a: ({ href, children }) => <Outside href={href}>{children}</Outside>,
  img: ({ src, alt }) => <Outside href={src}>[image{alt && `: ${alt}`}]</Outside>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};
const PLUGINS = [remarkGfm];

export const Markdown = memo(({ text }: { text: string }) => {
  const plain = <div className="markdown plain">{text}</div>;
  if (text.length > LONGEST_MARKDOWN) return <Code text={text} lines={60} />;
  const marks = text.match(/[*_`[\]<>#|~\\&:@]|^\s*([-+=]|\d+[.)])|\n/gm)?.length ?? 0;
  if (marks === 0 || marks > MOST_MARKS) return plain;
  return (
    <Boundary fallback={plain}>
      <div className="markdown">
        <ReactMarkdown components={PARTS} remarkPlugins={PLUGINS}>
          {text}
        </ReactMarkdown>
      </div>
    </Boundary>
  );
});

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
