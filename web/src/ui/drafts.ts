import { useSyncExternalStore } from "react";
import { createStore } from "../engine/store";

const drafts = createStore<Record<string, unknown>>({});

/** State that outlives its component, for what the owner has typed and not yet sent. */
export function useDraft<T>(name: string) {
  const draft = useSyncExternalStore(drafts.subscribe, () => drafts.get()[name] as T | undefined);
  return [draft, (next?: T) => drafts.set({ ...drafts.get(), [name]: next })] as const;
}
