import { useEffect, useRef, useState } from "react";
import { sendComments } from "../diff/Comments";
import { useDrafts } from "../diff/drafts";
import { command } from "../engine/api";
import type { Item } from "../engine/schema";
import { Button } from "../ui/Button";
import { ask, confirming } from "../ui/dialogs";
import { useDraft } from "../ui/drafts";
import { count } from "../ui/format";
import { MOD, submitOnModEnter, useKeys } from "../ui/keys";
import type { Action } from "../ui/Menu";
import { attempt, toast } from "../ui/toasts";

/** The second of two presses must not answer the item that the first brought up. */
const FIRST_LOOK = 350;

const VERBS: Record<string, [yes: string, no: string]> = {
  merge: ["Merge", "Send back"],
  review: ["Approve", "Request changes"],
  approval: ["Allow", "Deny"],
  docker_action: ["Allow", "Deny"],
  red_tests: ["List as known failures", "Have the author fix it"],
  red_check: ["Run it again", "Have the author fix it"],
  rework: ["Let it try again", "Cancel the issue"],
  tracker_backlog: ["Send them", "Drop them"],
  plan: ["Queue it", "Send back"],
  report: ["Accept", "Send back"],
  alert: ["Accept", "Send back"],
};
const WITHOUT_WORDS = "With no reason it is shelved, since the author could only guess.";

type Props = {
  item: Item;
  /** Whether the diff of the very commit that it is about is on the screen. */
  diff: "shown" | "loading" | "missing";
  retry?: Action;
  onAnswered(): void;
};

export function Answers({ item, diff, retry, onAnswered }: Props) {
  const [looked, setLooked] = useState(false);
  const [text = "", setText] = useDraft<string>(item.id);
  const ready = looked && diff !== "loading";
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    const timer = setTimeout(() => setLooked(true), FIRST_LOOK);
    return () => clearTimeout(timer);
  }, []);

  const drafts = useDrafts(item.issue ?? "");
  const unsent = item.evidence ? drafts.length : 0;
  const isQuestion = item.kind === "question";
  const [yes, no] = item.takes_answer ? (VERBS[item.kind] ?? ["Approve", "Reject"]) : ["Dismiss"];
  const answer = (approve: boolean, reason = "", always = false) =>
    confirming(yes, async (confirmed) => {
      await command("decide", { id: item.id, approve, reason, always, confirmed });
      if (item.kind === "merge" && approve) toast(`${item.issue} is in the merge queue.`);
      onAnswered();
    });
  const doubt = unsent
    ? `You have not sent ${count(unsent, "comment")} to the author.`
    : diff === "missing" && "The diff of this commit could not be shown.";
  const approve = () =>
    doubt
      ? ask({
          title: `${yes} all the same?`,
          text: doubt,
          confirm: yes,
          act: () => answer(true),
        })
      : answer(true);
  const reject = () =>
    unsent
      ? sendComments(item.issue as string)
      : ask({
          title: `${no}: ${item.issue ?? item.id}`,
          text: ["merge", "review", "plan", "report"].includes(item.kind)
            ? WITHOUT_WORDS
            : undefined,
          words: ["rework", "tracker_backlog"].includes(item.kind)
            ? "Reason (optional)"
            : "What should the agent know?",
          confirm: no as string,
          act: (reason) => answer(false, reason),
        });
  useKeys({
    a: ready && (isQuestion ? () => box.current?.focus() : () => attempt(approve)),
    A: ready && item.can_always_allow && (() => attempt(() => answer(true, "", true))),
    r: ready && (isQuestion ? () => box.current?.focus() : item.takes_answer ? reject : retry?.run),
  });

  if (isQuestion) {
    const send = (event: React.SubmitEvent) => {
      event.preventDefault();
      attempt(() => answer(true, text));
    };
    return (
      <form className="answers" onSubmit={send} onKeyDown={submitOnModEnter}>
        <textarea
          ref={box}
          aria-label="Your answer"
          placeholder="Your answer  (A)"
          rows={3}
          value={text}
          onChange={(event) => setText(event.target.value)}
          required
          onKeyDown={({ key }) => key === "Escape" && box.current?.blur()}
        />
        <Button type="submit" tone="primary" shortcut={`${MOD} ↵`} disabled={!ready}>
          Answer
        </Button>
        <Button disabled={!ready} onClick={() => answer(true, text && `Yes. ${text}`)}>
          Yes
        </Button>
        <Button disabled={!ready} onClick={() => answer(false, text)}>
          No
        </Button>
      </form>
    );
  }
  return (
    <div className="answers">
      <Button
        tone={item.irreversible ? "danger" : (retry && !no) || unsent ? undefined : "primary"}
        shortcut="A"
        disabled={!ready}
        onClick={approve}
      >
        {yes}
      </Button>
      {item.can_always_allow && (
        <Button shortcut="⇧ A" disabled={!ready} onClick={() => answer(true, "", true)}>
          Always allow
        </Button>
      )}
      {no && (
        <Button shortcut="R" disabled={!ready} onClick={reject}>
          {no}…
        </Button>
      )}
      {retry && !no && (
        <Button tone="primary" shortcut="R" disabled={!ready} onClick={retry.run}>
          {retry.label}
        </Button>
      )}
      <span className="hint muted">
        <kbd>J</kbd> <kbd>K</kbd> to move
      </span>
    </div>
  );
}
