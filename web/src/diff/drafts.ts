/** Line comments that have not been sent. They outlast a reload. */

import type { LineComment } from "../engine/schema";
import { createStore } from "../engine/store";
import type { Line } from "./rows";

export type Draft = LineComment & { head: string };
export type Anchor = Omit<LineComment, "text">;

const KEY = "comments";
const NONE: Draft[] = [];
const read = (): Record<string, Draft[]> => JSON.parse(localStorage.getItem(KEY) ?? "{}");
const drafts = createStore(read());

addEventListener("storage", () => drafts.set(read()));

export const useAllDrafts = drafts.use;
export const useDrafts = (issue: string) => drafts.use()[issue] ?? NONE;

export function anchorOf(line: Line & { path: string }): Anchor {
  const side = line.kind === "del" ? "old" : "new";
  return { path: line.path, side, line: line.now ?? line.old ?? 0, code: line.code.slice(0, 1000) };
}

export const isAt = (a: Anchor, b: Anchor) =>
  a.line === b.line && a.side === b.side && a.path === b.path && a.code === b.code;

export function changeDrafts(issue: string, change: (before: Draft[]) => Draft[]) {
  const all = { ...drafts.get(), [issue]: change(drafts.get()[issue] ?? NONE) };
  if (!all[issue]?.length) delete all[issue];
  drafts.set(all);
  localStorage.setItem(KEY, JSON.stringify(all));
}
