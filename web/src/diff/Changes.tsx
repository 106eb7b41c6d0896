import { ChevronRight, FileDiff, MessageSquarePlus, RefreshCw } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { useAnswer } from "../engine/answers";
import { api, ofIssue } from "../engine/api";
import { useRecord, useSeq } from "../engine/mirror";
import type { SentComments } from "../engine/schema";
import { groupOf, isMerged } from "../issues/states";
import { Button } from "../ui/Button";
import { count, short, visible } from "../ui/format";
import { stepThroughRows, useKeys } from "../ui/keys";
import { Empty, Notice, Refused } from "../ui/Notice";
import { When } from "../ui/Page";
import { type ListHandle, VirtualList } from "../ui/VirtualList";
import { CommentBox, SendButton, sendComments } from "./Comments";
import { DiffLine, Tally } from "./DiffLine";
import { type Anchor, anchorOf, isAt, useDrafts } from "./drafts";
import { diffRows, type FileHead, type Row } from "./rows";

type Props = {
  id: string;
  lead?: ReactNode;
  /** With the commit whose diff is on the screen, or nothing if the engine refused to give it. */
  onShown?(head: string): void;
};

/** An issue's diff, under `lead`, if there is one. Any line takes a comment for the author. */
export function Changes({ id, lead, onShown }: Props) {
  const issue = useRecord("issues", id);
  const ask = () => api.GET("/api/issues/{key}/diff", ofIssue(id));
  // A new handoff is a new question: its evidence must never show over the diff before it.
  const {
    data: diff,
    refusal,
    refresh,
  } = useAnswer(`${id} ${issue?.submission}`, ask, issue?.state);
  const sent = useAnswer(
    id,
    () => api.GET("/api/issues/{key}/comments", ofIssue(id)),
    useSeq(),
  ).data;
  const all = useMemo(() => diffRows(diff?.text ?? ""), [diff?.text]);
  const files = useMemo(() => all.filter((row) => row.kind === "file"), [all]);
  const [folded, setFolded] = useState(new Set<string>());
  const rows = useMemo(
    () => all.filter((row) => row.kind === "file" || !folded.has(row.path)),
    [all, folded],
  );
  const [editing, setEditing] = useState<Anchor | null>(null);
  const head = diff?.head ?? (refusal && refusal.code !== "offline" ? "" : undefined);
  useEffect(() => {
    if (head !== undefined) onShown?.(head);
  }, [head, onShown]);
  const drafts = useDrafts(id);
  const list = useRef<ListHandle>(null);
  const group = issue && groupOf(issue.state);
  const takesComments = !!issue && !isMerged(issue) && group !== "canceled";
  useKeys({
    s: drafts.length > 0 && (() => sendComments(id)),
    d: () => {
      list.current?.show(0);
      setTimeout(() => stepThroughRows(0), 50);
    },
  });

  if (refusal?.code === "no_work" && !lead) {
    return (
      <Empty
        icon={FileDiff}
        title="No changes yet"
        text="Once an agent is at work on this issue, its diff is here, and you can comment on any line."
      />
    );
  }

  function fold(path: string) {
    const next = new Set(folded);
    if (!next.delete(path)) next.add(path);
    setFolded(next);
  }
  function draw(row: Row, tabIndex: number) {
    if (row.kind === "file") {
      return (
        <FileRow
          file={row}
          open={!folded.has(row.path)}
          tabIndex={tabIndex}
          onClick={() => fold(row.path)}
        />
      );
    }
    if (row.kind === "gap") return <DiffLine row={row} />;
    const anchor = anchorOf(row);
    const draft = drafts.find((each) => isAt(each, anchor));
    const isEdited = editing !== null && isAt(editing, anchor);
    const label = `Comment on ${anchor.side === "old" ? "removed " : ""}line ${anchor.line} of ${row.path}`;
    const gutter = takesComments && (
      <button
        type="button"
        className="gutter"
        aria-label={label}
        tabIndex={tabIndex}
        data-row
        onClick={() => setEditing(anchor)}
      >
        <MessageSquarePlus aria-hidden />
      </button>
    );
    return (
      <>
        <DiffLine row={row} gutter={gutter} />
        {(draft || isEdited) && (
          <CommentBox
            issue={id}
            head={diff?.head ?? ""}
            anchor={anchor}
            draft={draft}
            editing={isEdited}
            onEdit={(on) => setEditing(on ? anchor : null)}
          />
        )}
      </>
    );
  }

  const sum = (name: "added" | "removed") => files.reduce((total, each) => total + each[name], 0);
  const binary = files.filter((file) => file.note.includes("binary")).length;
  const unseen = [
    binary && count(binary, "binary file"),
    diff?.redacted && "what looks like a secret",
  ].filter(Boolean);
  const before = (
    <>
      {lead}
      {sent && sent.length > 0 && <Sent batches={sent} />}
      <div className="diff-head">
        <Refused refusal={refusal} />
        {!diff && !refusal && <p className="muted">Loading the changes…</p>}
        {diff && (
          <>
            <h2>{count(files.length, "file")} changed</h2>
            <Tally added={sum("added")} removed={sum("removed")} />
            <code className="muted grow cut">
              {short(diff.base)} → {short(diff.head)}
            </code>
            {files.length > 3 && (
              <select
                className="filter"
                aria-label="Go to a file"
                value=""
                onChange={({ target }) =>
                  list.current?.show(rows.indexOf(files[target.selectedIndex - 1] as Row))
                }
              >
                <option value="">Go to a file</option>
                {files.map((file, index) => (
                  <option key={index}>{file.path}</option>
                ))}
              </select>
            )}
            {group !== "review" && takesComments && (
              <Button tone="quiet" icon={RefreshCw} label="Look again" onClick={refresh} />
            )}
          </>
        )}
      </div>
      {unseen.length > 0 && diff && (
        <div className="unseen-parts">
          <Notice
            tone="warn"
            text={`Not shown here: ${unseen.join(", and ")}. See \`git diff ${short(diff.base)} ${short(diff.head)}\`.`}
          />
        </div>
      )}
    </>
  );
  return (
    <div className="changes">
      <VirtualList
        ref={list}
        label="Changes"
        rows={rows}
        height={20}
        before={before}
        draw={draw}
        isStop={(row) => row.kind === "file" || (takesComments && row.kind !== "gap")}
      />
      <div className="send-comments">{takesComments && <SendButton issue={id} />}</div>
    </div>
  );
}

function FileRow({
  file,
  open,
  ...rest
}: {
  file: FileHead;
  open: boolean;
  tabIndex: number;
  onClick(): void;
}) {
  return (
    <button type="button" className="diff-file" aria-expanded={open} data-row {...rest}>
      <ChevronRight aria-hidden className="muted" />
      <code>{visible(file.path)}</code>
      <span className="muted grow">{file.note}</span>
      <Tally added={file.added} removed={file.removed} />
    </button>
  );
}

function Sent({ batches }: { batches: SentComments[] }) {
  return (
    <details className="sent">
      <summary className="muted">
        {count(batches.flatMap((each) => each.comments).length, "comment")} sent earlier
      </summary>
      <ul className="panel">
        {batches.flatMap(({ time, message, comments }) =>
          [...comments, ...(message ? [{ path: "", line: 0, text: message }] : [])].map(
            ({ path, line, text }, index) => (
              <li key={`${time} ${index}`} className="entry">
                <div className="grow">
                  {path && <small>{`${path}:${line}`}</small>}
                  <span className="comment-text">{text}</span>
                </div>
                <When epoch={time} />
              </li>
            ),
          ),
        )}
      </ul>
    </details>
  );
}
