/** A run's entries as a console's rows: a call and its outcome share one. */

import { useState, useSyncExternalStore } from "react";
import { useSocket } from "../engine/connection";
import type { Entry, LiveCommandRan, LiveTestsRan } from "../engine/schema";
import { createStore, throttled } from "../engine/store";

export type Row = { text: string; denied?: boolean } & (
  | { kind: "said" | "told" | "output" | "question" | "failure" }
  | { kind: "tool"; tool: string }
  | { kind: "command"; result?: LiveCommandRan; tests?: LiveTestsRan }
  | { kind: "edit"; diff?: string; cut?: boolean }
);

// Every console is redrawn at the same moment, so that the page is laid out once for all.
const beat = createStore(0);
const redraw = throttled(() => beat.set(beat.get() + 1), 100);

class Transcript {
  /** It grows in place, and a row that changes is replaced. */
  rows: Row[] = [];
  /** How many entries they hold. */
  taken = 0;
  #heard = 0;
  #open = new Map<string, number>();
  #last = -1;

  /** A socket always starts from the first entry. */
  startOver() {
    this.#heard = 0;
  }

  hear(entries: Entry[]) {
    for (const entry of entries) {
      if (++this.#heard <= this.taken) continue;
      this.taken += 1;
      this.#take(entry);
    }
  }

  #take(entry: Entry) {
    switch (entry.type) {
      case "message":
        return this.rows.push({
          kind: entry.speaker === "user" ? "told" : "said",
          text: entry.text,
        });
      case "output":
      case "question":
        return this.rows.push({ kind: entry.type, text: entry.text });
      case "tool_called": {
        const { action, tool, subject: text } = entry;
        const kind = action === "command" || action === "edit" ? action : "tool";
        this.#open.set(kind === "edit" ? firstLine(text) : text, this.rows.length);
        return this.rows.push({ kind, tool, text });
      }
      case "command":
        return this.#close(entry.command, { kind: "command", text: entry.command, result: entry });
      case "edit":
        return this.#close(entry.path, { kind: "edit", text: entry.path });
      case "denied": {
        const call = this.rows[this.#open.get(entry.subject) ?? -1];
        const row = call ?? { kind: "tool", tool: entry.tool, text: entry.subject };
        return this.#close(entry.subject, { ...row, denied: true });
      }
      case "tests":
        return this.#add({ tests: entry });
      case "patch":
        return this.#add({ diff: entry.diff, cut: entry.cut });
      case "finished":
        return (
          entry.failure && this.rows.push({ kind: "failure", text: entry.message || entry.failure })
        );
    }
  }

  #close(subject: string, row: Row) {
    this.#last = this.#open.get(subject) ?? this.rows.length;
    this.#open.delete(subject);
    this.rows[this.#last] = row;
  }

  #add(more: object) {
    this.rows[this.#last] = { ...(this.rows[this.#last] as Row), ...more };
  }
}

const firstLine = (text: string) => text.split("\n", 1)[0] as string;

export function searchable(row: Row) {
  const more =
    row.kind === "command"
      ? row.result?.output
      : row.kind === "edit"
        ? row.diff
        : row.kind === "tool" && row.tool;
  return more ? `${row.text}\n${more}` : row.text;
}

/** `version` changes with the rows. Nothing is fetched until it is `wanted`. */
export function useTranscript(run: string, wanted: boolean) {
  const [transcript] = useState(() => new Transcript());
  const version = useSyncExternalStore(beat.subscribe, () => transcript.taken);
  const [whole, setWhole] = useState(false);
  useSocket<Entry[]>(wanted && !whole ? `/runs/${encodeURIComponent(run)}/socket` : null, {
    opened: () => transcript.startOver(),
    heard(entries) {
      transcript.hear(entries);
      redraw();
    },
    ended: () => setWhole(true),
  });
  return { rows: transcript.rows, version, whole };
}
