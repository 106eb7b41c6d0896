import { useEffect, useEffectEvent } from "react";

const TYPING = "input:not([type=checkbox], [type=radio]), textarea, select, [role=menu]";
const PATIENCE = 1500;

export const MOD = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl";

let lastG = Number.NEGATIVE_INFINITY;
let typing: { field: Element; at: number } | null = null;
const names = new WeakMap<KeyboardEvent, string>();

// Ahead of every shortcut, so that the "a" of "g a" is never also a plain "a".
addEventListener(
  "keydown",
  (event) => {
    if (event.altKey || !event.key) return;
    if (event.key === "Escape" || event.ctrlKey || event.metaKey) typing = null;
    const key = event.key.length === 1 && !event.shiftKey ? event.key.toLowerCase() : event.key;
    const withMod = event.ctrlKey || event.metaKey;
    // Only Stop all reaches past a dialog.
    if (document.querySelector("dialog[open]") && !(withMod && key === ".")) return;
    if (withMod) return void names.set(event, `mod+${key}`);
    if (isTyping(event)) return;
    const chorded = event.timeStamp - lastG < PATIENCE;
    lastG = key === "g" && !chorded ? event.timeStamp : Number.NEGATIVE_INFINITY;
    names.set(event, chorded ? `g ${key}` : key);
  },
  { capture: true },
);

/** The rest of a sentence whose box has been taken away must not be read as commands. */
function isTyping({ target, timeStamp: at, key }: KeyboardEvent) {
  const field = (target as Element).closest(TYPING);
  const isDone = key === "Escape" || (key === "Enter" && !field?.matches("textarea"));
  if (field) typing = isDone ? null : { field, at };
  else if (typing && !typing.field.isConnected && at - typing.at < 2 * PATIENCE) typing.at = at;
  else typing = null;
  return !!(field || typing);
}

addEventListener("pointerdown", () => (typing = null), { capture: true });

/** Shortcuts by name: "c", "g i" or "mod+k". A key that is held down repeats only if asked to. */
export function useKeys(keys: Record<string, (() => unknown) | false | undefined>, repeat = false) {
  const handle = useEffectEvent((event: KeyboardEvent) => {
    const act = keys[names.get(event) ?? ""];
    if (!act || event.defaultPrevented) return;
    event.preventDefault();
    if (repeat || !event.repeat) act();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => handle(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

/** Moves the focus along the list that holds it, or else into the page's first list. */
export function stepThroughRows(step: number) {
  const here = document.activeElement;
  const list =
    here?.closest("[data-rows]") ?? document.querySelector("main [data-rows]:has([data-row])");
  const rows = [...(list?.querySelectorAll<HTMLElement>("[data-row]") ?? [])];
  const index = rows.indexOf(here as HTMLElement);
  const row = index < 0 ? rows.find((each) => each.tabIndex === 0) : rows[index + step];
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

/** For a search box: Enter, or the down arrow, goes to its first result. */
export function enterRows(event: React.KeyboardEvent) {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  event.currentTarget.closest("aside, main")?.querySelector<HTMLElement>("[data-row]")?.focus();
}

/** For a text box: Ctrl+Enter or ⌘Enter sends its form. */
export function submitOnModEnter(event: React.KeyboardEvent<HTMLFormElement>) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}
