import { useEffect } from "react";
import { command } from "../engine/api";
import { Button } from "../ui/Button";
import { ask, showDialog } from "../ui/dialogs";
import { count } from "../ui/format";
import { useKeys } from "../ui/keys";
import { attempt, toast } from "../ui/toasts";
import { AssignDialog } from "./AssignDialogs";
import { issueInView } from "./actions";
import { chosen, toggle } from "./IssueViews";

const clear = () => chosen.set([]);

/** What can be done to several issues at once. */
export function Selection() {
  const issues = chosen.use();
  useEffect(() => clear, []);
  useKeys({
    Escape: issues.length > 0 && clear,
    x: () => [issueInView()].filter((key) => key !== null).map(toggle),
  });
  if (!issues.length) return null;
  const many = count(issues.length, "issue");
  async function setAutoMerge(allowed: boolean) {
    await command("set_auto_merge", { issues, allowed });
    toast(`${many} ${allowed ? "may merge unasked, if proved" : "will wait for your word"}.`);
  }
  const cancel = () =>
    ask({
      title: `Cancel ${many}?`,
      text: `All work on ${issues.join(", ")} stops. Branches stay.`,
      words: "Reason (optional)",
      confirm: "Cancel them",
      danger: true,
      async act(reason) {
        for (const issue of issues)
          await attempt(() => command("move_issue", { issue, state: "canceled", reason }));
        clear();
      },
    });
  return (
    <section className="move-keys cluster" aria-label="Selected issues">
      <b>{many}</b>
      <div className="cluster">
        <Button onClick={() => showDialog(<AssignDialog keys={issues} />)}>Assign…</Button>
        <Button onClick={() => setAutoMerge(true)}>Merge unasked</Button>
        <Button onClick={() => setAutoMerge(false)}>Ask before merging</Button>
        <Button onClick={cancel}>Cancel…</Button>
        <Button tone="quiet" shortcut="Esc" onClick={clear}>
          Clear
        </Button>
      </div>
    </section>
  );
}
