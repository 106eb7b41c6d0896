/** The engine's records, stored as its socket sends them. */

import { useMemo, useRef, useSyncExternalStore } from "react";
import type { WholeState } from "./schema";
import { createStore, throttled } from "./store";

export type TableName = Exclude<keyof WholeState, "seq">;
type RecordOf<Name extends TableName> = WholeState[Name][number];
export type StateUpdate = {
  type: "state" | "changes";
  seq: number;
  records: Partial<Omit<WholeState, "seq">>;
};

class Table<R extends { id: string }> {
  records = new Map<string, R>();
  version = 0;
  #list: R[] | undefined;

  store(records: R[], afresh: boolean) {
    if (afresh) this.records.clear();
    for (const record of records) this.records.set(record.id, record);
    this.#list = undefined;
    this.version += 1;
  }

  get list(): R[] {
    this.#list ??= [...this.records.values()];
    return this.#list;
  }
}

const tables = new Map<string, Table<{ id: string }>>();
const shown = createStore<number | null>(null);
let seq: number | null = null;
const redraw = throttled(() => shown.set(seq), 50);

function table<Name extends TableName>(name: Name) {
  if (!tables.has(name)) tables.set(name, new Table());
  return tables.get(name) as Table<RecordOf<Name>>;
}

export const mirror = {
  seq: () => seq,
  find: <Name extends TableName>(name: Name, id: string) => table(name).records.get(id),
  all: <Name extends TableName>(name: Name) => table(name).list,
  store(update: StateUpdate) {
    for (const [name, records] of Object.entries(update.records)) {
      table(name as TableName).store(records, update.type === "state");
    }
    seq = update.seq;
    redraw();
  },
  /** In the form of `GET /api/state`. */
  whole: () => ({
    seq,
    ...Object.fromEntries([...tables].map(([name, { list }]) => [name, list])),
  }),
};

export const useSeq = shown.use;

export function useTable<Name extends TableName>(name: Name) {
  return useSyncExternalStore(shown.subscribe, () => table(name).list);
}

export function useRecord<Name extends TableName>(name: Name, id: string | null | undefined) {
  return useSyncExternalStore(shown.subscribe, () => mirror.find(name, id ?? ""));
}

/** The records that pass a test, in the same array until one of them changes. */
export function useWhere<Name extends TableName>(
  name: Name,
  test: (record: RecordOf<Name>) => boolean,
) {
  const kept = useRef<RecordOf<Name>[]>([]);
  const select = useMemo(() => {
    let version = -1;
    return () => {
      const source = table(name);
      if (source.version !== version) {
        version = source.version;
        const [found, before] = [source.list.filter(test), kept.current];
        const same = found.length === before.length && found.every((r, i) => r === before[i]);
        if (!same) kept.current = found;
      }
      return kept.current;
    };
  }, [name, test]);
  return useSyncExternalStore(shown.subscribe, select);
}

/** A number that changes whenever one of these tables does. */
export function useVersion(...names: TableName[]) {
  const sum = () => names.reduce((total, name) => total + table(name).version, 0);
  return useSyncExternalStore(shown.subscribe, sum);
}

export function useProject() {
  return useRecord("projects", "project") as RecordOf<"projects">;
}
