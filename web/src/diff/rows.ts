import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";

export type Line = { kind: "add" | "del" | "same"; old?: number; now?: number; code: string };
export type FileHead = { kind: "file"; path: string; note: string; added: number; removed: number };
export type HunkRow = Line | { kind: "gap"; code: string };
export type Row = FileHead | (HunkRow & { path: string });

function hunkRows(hunks: StructuredPatchHunk[]): HunkRow[] {
  const rows: HunkRow[] = [];
  // Carriage returns show only where some lines lack them, since then they may be the change.
  const allCrlf = hunks.every(({ lines }) => lines.every((line) => /\r$|^\\/.test(line)));
  for (const hunk of hunks) {
    let [old, now] = [hunk.oldStart, hunk.newStart];
    if (rows.length) rows.push({ kind: "gap", code: "⋯" });
    for (const line of hunk.lines) {
      const code = allCrlf ? line.slice(1).replace(/\r$/, "") : line.slice(1);
      if (line[0] === "+") rows.push({ kind: "add", now: now++, code });
      else if (line[0] === "-") rows.push({ kind: "del", old: old++, code });
      else if (line[0] === "\\") rows.push({ kind: "gap", code: code.trim() });
      else rows.push({ kind: "same", old: old++, now: now++, code });
    }
  }
  return rows;
}

/** A whole `git diff`, as a heading and lines for each file. */
export function diffRows(text: string): Row[] {
  return text
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .flatMap((part) => {
      const file = parsed(part);
      if (file) return fileRows(file);
      const path = part.slice(0, part.indexOf("\n"));
      const head: Row = { kind: "file", path, note: "as git printed it", added: 0, removed: 0 };
      return [head, ...raw(part).map((row) => ({ ...row, path }))];
    });
}

/** One file's hunks, with no header. */
export function editRows(text: string): HunkRow[] {
  const file = parsed(text);
  return file ? hunkRows(file.hunks) : raw(text);
}

/** Redaction can leave a patch that no longer adds up. It must show all the same. */
function parsed(text: string) {
  try {
    return parsePatch(text)[0];
  } catch {
    return undefined;
  }
}

const raw = (text: string): HunkRow[] => text.split("\n").map((code) => ({ kind: "gap", code }));

function fileRows(file: StructuredPatch): Row[] {
  const [before, after] = [file.oldFileName, file.newFileName].map(
    (name) => name?.replace(/^[ab]\//, "") ?? "",
  );
  const path = (file.isDelete ? before : after) ?? "";
  const lines = hunkRows(file.hunks).map((row) => ({ ...row, path }));
  const notes = [
    file.isCreate && "new",
    file.isDelete && "deleted",
    file.isRename && `renamed from ${before}`,
    file.isBinary && "binary",
    modeOf(file),
  ];
  const tally = (kind: string) => lines.filter((each) => each.kind === kind).length;
  const note = notes.filter(Boolean).join(", ");
  return [{ kind: "file", path, note, added: tally("add"), removed: tally("del") }, ...lines];
}

function modeOf({ oldMode, newMode = "" }: StructuredPatch) {
  if (newMode === "100644") return oldMode && "no longer executable";
  return { 100755: "made executable", 120000: "a symbolic link", 160000: "a submodule" }[newMode];
}
