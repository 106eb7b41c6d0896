/** Moving an issue on the canvas. The pointer and the keyboard both do it through here. */

import { command, Refusal } from "../engine/api";
import { createStore } from "../engine/store";
import { withdraw } from "../issues/actions";
import { ask } from "../ui/dialogs";
import { attempt } from "../ui/toasts";

/** In an agent's Next, not counting the issue that moves. No agent means the backlog. */
export type Place = { agent: string; index: number };
export type Move = {
  issue: string;
  from: Place;
  to: Place | null;
  running: boolean;
  byKeys: boolean;
};

export const BACKLOG: Place = { agent: "", index: 0 };
export const move = createStore<Move | null>(null);
export const refusedDrop = createStore<{ agent: string; issue: string; refusal: Refusal } | null>(
  null,
);
/** The issue that takes the focus when it shows up in its new place. */
export const landing = createStore<{ issue: string; agent: string } | null>(null);

export function pickUp(what: Omit<Move, "to">) {
  refusedDrop.set(null);
  move.set({ ...what, to: what.from });
}

function aim(to: Place | null) {
  const now = move.get();
  if (now && (now.to?.agent !== to?.agent || now.to?.index !== to?.index)) move.set({ ...now, to });
}

const lanes = () => [...document.querySelectorAll<HTMLElement>("[data-lane]")];

function others(lane: Element) {
  const rows = lane.querySelectorAll<HTMLElement>("[data-queued]");
  return [...rows].filter((row) => row.dataset.queued !== move.get()?.issue);
}

export function aimAt({ clientX: x, clientY: y }: PointerEvent) {
  const under = document.elementsFromPoint(x, y);
  const lane = lanes().find((each) => under.includes(each));
  if (!lane) return aim(null);
  const above = others(lane).filter((row) => {
    const box = row.getBoundingClientRect();
    return box.top + box.height / 2 < y;
  });
  aim({ agent: lane.dataset.lane ?? "", index: above.length });
}

/** Across to another agent or the backlog, or along a queue. */
export function nudge(across: number, along: number) {
  const [to, all] = [move.get()?.to, lanes()];
  const lane = all.at(
    (all.findIndex((each) => each.dataset.lane === to?.agent) + across) % all.length,
  );
  if (!(to && lane)) return;
  const last = others(lane).length;
  aim({
    agent: lane.dataset.lane ?? "",
    index: across ? last : Math.max(0, Math.min(last, to.index + along)),
  });
  lane.scrollIntoView({ block: "nearest" });
}

export function drop() {
  const done = move.get();
  move.set(null);
  if (!done?.to) return;
  const { issue, from, to, running } = done;
  if (from.agent === to.agent && (running || from.index === to.index)) return;
  if (done.byKeys) landing.set({ issue, agent: to.agent });
  if (!to.agent) attempt(() => withdraw(issue, "backlog"));
  else if (!running) place(issue, from, to);
  else {
    const text = `${from.agent}'s run ends, and ${to.agent} carries on in the same worktree.`;
    ask({
      title: `Give ${issue} to ${to.agent}?`,
      text,
      confirm: "Reassign",
      act: () => place(issue, from, to),
    });
  }
}

async function place(issue: string, from: Place, { agent, index }: Place) {
  try {
    if (from.agent !== agent) await command(from.agent ? "reassign" : "assign", { issue, agent });
    await command("reorder", { issue, position: index + 1 });
  } catch (error) {
    const refusal = Refusal.of(error);
    // It has started already, and so has no place in the queue to take.
    if (refusal.code === "not_queued") return;
    landing.set(null);
    refusedDrop.set({ agent, issue, refusal });
  }
}
