/** What the engine works out, or keeps apart from its records: asked for, and kept fresh. */

import { useEffect, useEffectEvent, useRef, useState } from "react";
import { api, OFFLINE, ofIssue, Refusal, reply } from "./api";
import { link } from "./connection";
import { useSeq } from "./mirror";

const REST = 150;

export type Answer<T> = { data?: T; refusal?: Refusal; refresh(): void };

/**
 * `subject` names the question, and no answer outlives it. A change of `stamp` asks again, one
 * request at a time, so that a busy engine is not asked any more often than it can answer.
 */
export function useAnswer<T>(
  subject: string | null,
  ask: () => Promise<{ data?: T }>,
  stamp?: unknown,
): Answer<T> {
  const [last, setLast] = useState<{ subject: string; data?: T; refusal?: Refusal }>();
  const online = link.use() === "online";
  const asking = useEffectEvent(ask);
  const refresh = useRef(() => {});

  useEffect(() => {
    if (subject === null || !online) return;
    let [busy, owed, over] = [false, false, false];
    refresh.current = async () => {
      owed = true;
      if (busy) return;
      for (busy = true; owed && !over; await new Promise((wake) => setTimeout(wake, REST))) {
        owed = false;
        const outcome = await reply(asking()).then(
          (data) => ({ data }),
          (error) => ({ refusal: Refusal.of(error) }),
        );
        const unreached = "refusal" in outcome && outcome.refusal.code === "offline";
        if (unreached) owed = true;
        else if (!over) setLast({ subject, ...outcome });
      }
      busy = false;
    };
    return () => {
      over = true;
    };
  }, [subject, online]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: each is a reason to ask again
  useEffect(() => void refresh.current(), [subject, online, stamp]);

  const none = online || subject === null ? {} : { refusal: OFFLINE };
  return { ...(last?.subject === subject ? last : none), refresh: () => refresh.current() };
}

export function useIssueDetail(key: string | null) {
  return useAnswer(key, () => api.GET("/api/issues/{key}", ofIssue(key ?? "")), useSeq());
}

export function usePreflight(key: string | null, agent: string, stamp?: unknown) {
  const params = { path: { key: key ?? "" }, query: { agent } };
  const ask = () => api.GET("/api/issues/{key}/preflight", { params });
  return useAnswer(key && `${key} ${agent}`, ask, stamp);
}
