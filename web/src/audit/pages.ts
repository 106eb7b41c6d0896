/** The audit trail, newest first: older pages come on demand, and new entries by themselves. */

import { useRef, useState } from "react";
import { useAnswer } from "../engine/answers";
import { api } from "../engine/api";
import { useSeq } from "../engine/mirror";
import type { AuditPage, paths } from "../engine/schema";

export type AuditFilter = Omit<
  NonNullable<paths["/api/audit"]["get"]["parameters"]["query"]>,
  "before" | "after"
>;

export function useAudit(filter: AuditFilter) {
  const subject = JSON.stringify(filter);
  const held = useRef<{ subject: string; page: AuditPage }>(null);
  const [wanted, setWanted] = useState<number | null>(null);
  const get = async (range: { before?: number; after?: number }) =>
    (await api.GET("/api/audit", { params: { query: { ...filter, ...range } } })).data as AuditPage;

  async function ask() {
    const old = held.current?.subject === subject ? held.current.page : null;
    let page = await get({ after: old?.entries[0]?.seq });
    // With a gap between the new entries and those held, the new ones stand alone.
    if (old && page.next === null)
      page = { ...page, entries: [...page.entries, ...old.entries], next: old.next };
    if (page.next !== null && page.next === wanted) {
      const older = await get({ before: wanted });
      page = { ...older, entries: [...page.entries, ...older.entries] };
    }
    held.current = { subject, page };
    return { data: page };
  }

  const { data, refusal } = useAnswer(subject, ask, `${useSeq()} ${wanted}`);
  return { page: data, refusal, more: () => setWanted(data?.next ?? null) };
}
