import { useSyncExternalStore } from "react";

/** One value that components can watch. */
export function createStore<T>(value: T) {
  const listeners = new Set<() => void>();
  const get = () => value;
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    get,
    subscribe,
    set(next: T) {
      value = next;
      for (const listener of listeners) listener();
    },
    use: () => useSyncExternalStore(subscribe, get),
  };
}

/** Acts at once, and then at most once in each period, never missing the last call. */
export function throttled(act: () => void, period: number) {
  let resting = false;
  let owed = false;
  return function call() {
    owed = resting;
    if (resting) return;
    resting = true;
    setTimeout(() => {
      resting = false;
      if (owed) call();
    }, period);
    act();
  };
}
