import { Send, Trash2 } from "lucide-react";
import { command } from "../engine/api";
import { Button } from "../ui/Button";
import { FormDialog, showDialog, type Values } from "../ui/dialogs";
import { Field } from "../ui/Field";
import { count, visible } from "../ui/format";
import { MOD } from "../ui/keys";
import { toast } from "../ui/toasts";
import { type Anchor, changeDrafts, type Draft, isAt, useDrafts } from "./drafts";

type BoxProps = {
  issue: string;
  head: string;
  anchor: Anchor;
  draft?: Draft;
  editing: boolean;
  onEdit(editing: boolean): void;
};

/** A comment under its line. Every keystroke is kept, since the row may scroll out of being. */
export function CommentBox({ issue, head, anchor, draft, editing, onEdit }: BoxProps) {
  const write = (text: string) =>
    changeDrafts(issue, (before) => [
      ...before.filter((each) => !isAt(each, anchor)),
      ...(text ? [{ ...anchor, head, text }] : []),
    ]);
  function leave({ currentTarget }: React.SyntheticEvent) {
    currentTarget.closest("[data-index]")?.querySelector<HTMLElement>("[data-row]")?.focus();
    onEdit(false);
  }
  function pressed(event: React.KeyboardEvent) {
    if (event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      leave(event);
    }
  }
  return (
    <div className="comment">
      {editing ? (
        <div className="grow">
          <textarea
            aria-label={`Comment on line ${anchor.line}`}
            placeholder="What should change here?"
            rows={2}
            // biome-ignore lint/a11y/noAutofocus: the owner has just asked for it
            autoFocus
            value={draft?.text ?? ""}
            onChange={(event) => write(event.target.value)}
            onKeyDown={pressed}
            onBlur={() => document.hasFocus() && onEdit(false)}
          />
          <small className="muted">{MOD} ↵ keeps it. Comments are sent together.</small>
        </div>
      ) : (
        <>
          <button
            type="button"
            className="grow comment-text"
            title="Edit"
            onClick={() => onEdit(true)}
          >
            {draft?.text}
          </button>
          <span className="badge">Not sent</span>
          <Button tone="quiet" icon={Trash2} label="Delete the comment" onClick={() => write("")} />
        </>
      )}
    </div>
  );
}

export const sendComments = (issue: string) => showDialog(<SendDialog issue={issue} />);

export function SendButton({ issue }: { issue: string }) {
  const drafts = useDrafts(issue);
  return (
    drafts.length > 0 && (
      <Button icon={Send} tone="primary" shortcut="S" onClick={() => sendComments(issue)}>
        Send {count(drafts.length, "comment")}…
      </Button>
    )
  );
}

function SendDialog({ issue }: { issue: string }) {
  const drafts = useDrafts(issue);
  const forget = (gone: Draft[]) =>
    changeDrafts(issue, (all) => all.filter((each) => !gone.some((one) => isAt(each, one))));
  async function send(values: Values) {
    const comments = drafts.map(({ head, ...comment }) => comment);
    await command("comment", {
      issue,
      head: drafts[0]?.head ?? "",
      message: values("message"),
      comments,
    });
    forget(drafts);
    toast(`Sent ${count(comments.length, "comment")} to the author of ${issue}.`);
  }
  return (
    <FormDialog title={`Send comments on ${issue}`} confirm="Send to the author" onSubmit={send}>
      <p className="muted">The work goes back to its author, and is checked and reviewed again.</p>
      <Field label="Anything else (optional)">
        <textarea name="message" rows={2} />
      </Field>
      <ul className="panel">
        {drafts.map((draft, index) => (
          <li key={index} className="entry">
            <div className="grow">
              <small>
                {draft.path}:{draft.line} <code>{visible(draft.code.trim().slice(0, 80))}</code>
              </small>
              <span className="comment-text">{draft.text}</span>
            </div>
            <Button
              tone="quiet"
              icon={Trash2}
              label="Delete the comment"
              onClick={() => forget([draft])}
            />
          </li>
        ))}
      </ul>
    </FormDialog>
  );
}
