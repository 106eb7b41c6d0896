/** What each of the engine's options for an issue is called, and what it sends. */

import {
  Archive,
  ArrowDownUp,
  BadgeCheck,
  Ban,
  CheckCheck,
  FilePen,
  GitCommitHorizontal,
  Hand,
  Library,
  ListTodo,
  type LucideIcon,
  PackageCheck,
  Pause,
  Pencil,
  Play,
  ReceiptText,
  Rocket,
  RotateCw,
  Undo2,
  UserPlus,
  Users,
} from "lucide-react";
import { saveReceipt } from "../audit/Attest";
import { useIssueDetail } from "../engine/answers";
import { api, command, ofIssue, reply } from "../engine/api";
import type { IssueDetail } from "../engine/schema";
import { ask, confirming, showDialog } from "../ui/dialogs";
import { count, short } from "../ui/format";
import { type Action, Menu, MenuItems } from "../ui/Menu";
import { toast } from "../ui/toasts";
import { AssignDialog, editTerms, ReassignDialog } from "./AssignDialogs";
import { IssueForm } from "./IssueForm";
import { recordRelease } from "./Releases";
import { ReviewDialog } from "./ReviewDialog";

export type Option = IssueDetail["options"][number];

const ACTIONS: Record<Option, [string, LucideIcon, (key: string, issue: IssueDetail) => unknown]> =
  {
    submit: ["Submit my edits…", GitCommitHorizontal, submit],
    retry: ["Retry…", RotateCw, retry],
    start: ["Start", Play, (issue) => command("start", { issue })],
    assign: ["Assign…", UserPlus, (key) => showDialog(<AssignDialog keys={[key]} />)],
    edit_terms: ["Edit prompt, scope and checks…", FilePen, editTerms],
    renew_context: ["Renew its context", Library, (issue) => command("renew_context", { issue })],
    review: [
      "Review it myself…",
      CheckCheck,
      (_, issue) => showDialog(<ReviewDialog issue={issue} />),
    ],
    reassign: ["Reassign…", Users, (key) => showDialog(<ReassignDialog id={key} />)],
    hold: ["Pause", Pause, (issue) => command("hold", { issue })],
    take: ["Take over…", Hand, take],
    release_candidate: [
      "Mark as release candidate…",
      PackageCheck,
      (key) => recordRelease([key], "release_candidate"),
    ],
    deployed: ["Mark as deployed…", Rocket, (key) => recordRelease([key], "deployed")],
    verified: ["Verify…", BadgeCheck, (key, { needs }) => recordRelease([key], "verified", needs)],
    selected: ["Mark as selected", ListTodo, (issue) => withdraw(issue, "selected")],
    backlog: ["Move to backlog", Archive, (issue) => withdraw(issue, "backlog")],
    push_status: ["Write its status to the tracker", ArrowDownUp, pushStatus],
    revert: ["Revert…", Undo2, revert],
    cancel: ["Cancel issue…", Ban, cancel],
  };

export function actionsOn(issue: IssueDetail): (Action & { option?: Option | "edit" })[] {
  const offered = (Object.keys(ACTIONS) as Option[]).filter((each) => issue.options.includes(each));
  const actions = offered.map((option) => {
    const [label, icon, run] = ACTIONS[option];
    const danger = option === "cancel" || option === "revert";
    return { option, label, icon, danger, run: () => run(issue.key, issue) };
  });
  const edit = {
    option: "edit" as const,
    label: "Edit issue…",
    icon: Pencil,
    run: () => showDialog(<IssueForm issue={issue} />),
  };
  const receipt = {
    label: "Save its receipt",
    icon: ReceiptText,
    run: () => saveReceipt(issue.key),
  };
  return [
    ...actions.filter((each) => !each.danger),
    edit,
    ...(issue.sha ? [receipt] : []),
    ...actions.filter((each) => each.danger),
  ];
}

/** The issue whose row has the focus, or else the one whose page is open. */
export function issueInView() {
  const link = document.activeElement?.closest("a[data-row]")?.getAttribute("href");
  return /^\/issues\/([^/]+)/.exec(link ?? location.pathname)?.[1] ?? null;
}

/** The first of these that the issue in view allows. */
export async function actOnIssueInView(...options: (Option | "edit")[]) {
  const key = issueInView();
  if (!key) return;
  const actions = actionsOn(await reply(api.GET("/api/issues/{key}", ofIssue(key))));
  await actions.find(({ option }) => option && options.includes(option))?.run();
}

export function IssueMenu({ id, tabIndex }: { id: string; tabIndex?: number }) {
  return (
    <Menu label={`Actions on ${id}`} tabIndex={tabIndex}>
      <Offered id={id} />
    </Menu>
  );
}

function Offered({ id }: { id: string }) {
  const { data, refusal } = useIssueDetail(id);
  return (
    <MenuItems actions={data ? actionsOn(data) : [{ label: refusal?.message ?? "…", run() {} }]} />
  );
}

export async function pushStatus(issue: string) {
  await command("push_status", { issue });
  toast(`The status of ${issue} is in the outbox.`);
}

export async function withdraw(issue: string, state: "backlog" | "selected") {
  const move = () => command("move_issue", { issue, state });
  const { runs, agent, options } = await reply(api.GET("/api/issues/{key}", ofIssue(issue)));
  if (!runs.length || options.includes("assign")) return move();
  const text = `This ends ${agent}'s work on it, and voids its review. Its branch and worktree stay.`;
  ask({ title: `Withdraw ${issue}?`, text, confirm: "Withdraw", act: move });
}

function cancel(issue: string) {
  ask({
    title: `Cancel ${issue}?`,
    text: "All work on it stops. Its branch stays, and you can take it up again.",
    words: "Reason (optional)",
    confirm: "Cancel the issue",
    danger: true,
    act: (reason) => command("move_issue", { issue, state: "canceled", reason }),
  });
}

export function retry(issue: string) {
  ask({
    title: `Retry ${issue}`,
    words: "Anything that the agent should know (optional)",
    confirm: "Retry",
    act: (message) => command("retry", { issue, message }),
  });
}

function take(issue: string) {
  ask({
    title: `Take over ${issue}?`,
    text: "The agent stops, and you edit its worktree by hand. Then submit your edits for checks and review, or retry to give it back.",
    confirm: "Take over",
    async act() {
      await command("take", { issue });
      const params = { path: { id: issue }, query: { wait: true } };
      await api.GET("/api/runs/{id}", { params });
      const { path } = await reply(api.POST("/api/issues/{key}/worktree", ofIssue(issue)));
      toast(`${issue} is yours, in \`${path}\``);
    },
  });
}

function submit(key: string) {
  ask({
    title: `Submit your edits to ${key}`,
    text: "They are committed as your own, then checked and reviewed.",
    words: "Commit message (optional)",
    confirm: "Submit",
    async act(message) {
      const request = { ...ofIssue(key), body: { message } };
      const { sha, paths } = await reply(api.POST("/api/issues/{key}/submit", request));
      toast(`Submitted ${short(sha)}, with your edits to ${count(paths.length, "file")}.`);
    },
  });
}

function revert(key: string) {
  ask({
    title: `Revert ${key}`,
    text: "The revert goes through the merge queue and its checks, and the issue opens again.",
    words: "What is wrong with it",
    required: true,
    confirm: "Revert",
    act: (reason) =>
      confirming("Revert anyway", async (confirmed) => {
        const request = { ...ofIssue(key), body: { reason, confirmed } };
        const { offered_in } = await reply(api.POST("/api/issues/{key}/revert", request));
        const still = offered_in.map((place) => ` ${place} still offers it.`).join("");
        toast(`The revert of ${key} is in the merge queue.${still}`, { href: "/deliver" });
      }),
  });
}
