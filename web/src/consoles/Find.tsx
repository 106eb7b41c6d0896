import { ChevronDown, ChevronUp } from "lucide-react";
import { useDeferredValue, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { Button } from "../ui/Button";
import { number } from "../ui/format";
import { type Row, searchable } from "./transcript";

const MOST_MARKS = 300;

type Props = { rows: Row[]; version: number; onFound(row: number | null): void; onClose(): void };

/** Searches the whole transcript, of which the browser's own search would see only a screenful. */
export function Find({ rows, version, onFound, onClose }: Props) {
  const [typed, setTyped] = useState("");
  const [at, setAt] = useState(0);
  const query = useDeferredValue(typed).toLowerCase();
  const bar = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the rows grow in place
  const found = useMemo(
    () =>
      query
        ? [...rows.keys()].filter((index) =>
            searchable(rows[index] as Row)
              .toLowerCase()
              .includes(query),
          )
        : [],
    [query, version],
  );
  const row = found[at] ?? null;
  const report = useEffectEvent(onFound);
  useEffect(() => report(row), [row]);
  useEffect(() => highlight(bar.current?.parentElement?.querySelector(".virtual"), query), [query]);

  const step = (by: number) => setAt(found.length && (at + by + found.length) % found.length);
  function pressed({ key, shiftKey }: React.KeyboardEvent) {
    if (key === "Enter") step(shiftKey ? -1 : 1);
    if (key === "Escape") onClose();
  }
  return (
    <div className="find" ref={bar}>
      <input
        aria-label="Find in this console"
        placeholder="Find"
        className="grow"
        // biome-ignore lint/a11y/noAutofocus: the owner has just asked for it
        autoFocus
        value={typed}
        onChange={(event) => {
          setTyped(event.target.value);
          setAt(0);
        }}
        onKeyDown={pressed}
      />
      <span className="key" role="status">
        {query && (found.length ? `${number(at + 1)} of ${number(found.length)}` : "No match")}
      </span>
      <Button tone="quiet" icon={ChevronUp} label="Previous match" onClick={() => step(-1)} />
      <Button tone="quiet" icon={ChevronDown} label="Next match" onClick={() => step(1)} />
    </div>
  );
}

/** Marks the words in whatever rows are drawn, until the function that it returns is called. */
function highlight(list: Element | null | undefined, query: string) {
  if (!(list && query && CSS.highlights)) return;
  const marks = CSS.highlights.get("found") ?? new Highlight();
  CSS.highlights.set("found", marks);
  let mine: Range[] = [];
  const clear = () => {
    for (const range of mine) marks.delete(range);
    mine = [];
  };
  const mark = () => {
    clear();
    const texts = document.createTreeWalker(list, NodeFilter.SHOW_TEXT);
    for (let node = texts.nextNode() as Text; node; node = texts.nextNode() as Text) {
      const text = node.data.toLowerCase();
      for (
        let at = text.indexOf(query);
        at >= 0 && at + query.length <= node.length && mine.length < MOST_MARKS;
        at = text.indexOf(query, at + query.length)
      ) {
        const range = new Range();
        range.setStart(node, at);
        range.setEnd(node, at + query.length);
        marks.add(range);
        mine.push(range);
      }
    }
  };
  const watcher = new MutationObserver(mark);
  watcher.observe(list, { childList: true, characterData: true, subtree: true });
  mark();
  return () => {
    watcher.disconnect();
    clear();
  };
}
