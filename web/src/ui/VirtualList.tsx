import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type ReactNode,
  type Ref,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from "react";

export type ListHandle = { show(index: number, align?: "start" | "center"): void };

type Props<Row> = {
  label: string;
  rows: readonly Row[];
  /** How many of `rows` there are, for an array that grows in place. */
  count?: number;
  height: number;
  /** One row has a `tabIndex` of 0, so that Tab passes the whole list in a step. */
  draw(row: Row, tabIndex: number, index: number): ReactNode;
  keyOf?(row: Row): string | number;
  /** False for a row that takes no focus, such as a heading. */
  isStop?(row: Row): boolean;
  /** The row that it opens at, and focuses. */
  start?: number;
  before?: ReactNode;
  className?: string;
  /** Keeps to the end as it grows. */
  follow?: boolean;
  onFollow?(follow: boolean): void;
  onEnd?(): void;
  ref?: Ref<ListHandle>;
};

/** Draws only the rows in view. They may be of any height; `height` is a first guess. */
export function VirtualList<Row>(props: Props<Row>) {
  const {
    rows,
    count = rows.length,
    height,
    draw,
    keyOf,
    follow,
    onFollow,
    onEnd,
    start = -1,
  } = props;
  const scroller = useRef<HTMLElement>(null);
  const lead = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [margin, setMargin] = useState(0);
  const [focused, setFocused] = useState(0);
  const list = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    overscan: 8,
    scrollMargin: margin,
    initialOffset: Math.max(0, start - 5) * height,
    useFlushSync: false,
  });
  const [items, size] = [list.getVirtualItems(), list.getTotalSize()];
  const stops = items
    .map(({ index }) => index)
    .filter((at) => props.isStop?.(rows[at] as Row) ?? true);
  const tabStop = stops.includes(focused)
    ? focused
    : stops.find((at) => at >= (list.range?.startIndex ?? 0));
  const atEnd = items.at(-1)?.index === count - 1;

  useImperativeHandle(props.ref, () => ({
    show: (index, align = "start") => list.scrollToIndex(index, { align }),
  }));
  useEffect(() => {
    const watcher = new ResizeObserver(() => setMargin(lead.current?.offsetHeight ?? 0));
    if (lead.current) watcher.observe(lead.current);
    return () => watcher.disconnect();
  }, []);
  const isDrawn = items.length > 0;
  useEffect(() => {
    if (isDrawn)
      scroller.current?.querySelector<HTMLElement>(`[data-index="${start}"] [data-row]`)?.focus();
  }, [isDrawn, start]);
  useLayoutEffect(() => {
    if (follow && size && scroller.current) scroller.current.scrollTop = size + margin;
  }, [follow, size, margin]);
  useEffect(() => {
    if (atEnd) onEnd?.();
  }, [atEnd, onEnd]);

  function scrolled({ currentTarget: box }: React.UIEvent) {
    const gap = box.scrollHeight - box.scrollTop - box.clientHeight;
    const wentUp = box.scrollTop < lastTop.current;
    lastTop.current = box.scrollTop;
    if (follow ? wentUp && gap > 4 : !wentUp && gap < 4) onFollow?.(!follow);
  }

  return (
    <section
      ref={scroller}
      aria-label={props.label}
      className={`scroll virtual ${props.className ?? ""}`}
      onScroll={onFollow && scrolled}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
      tabIndex={0}
      data-rows
    >
      <div ref={lead} className="lead">
        {props.before}
      </div>
      <div style={{ height: size }}>
        <div style={{ transform: `translateY(${(items[0]?.start ?? margin) - margin}px)` }}>
          {items.map(({ index }) => {
            const row = rows[index] as Row;
            return (
              // biome-ignore lint/a11y/noStaticElementInteractions: it only notes where the focus is
              <div
                key={keyOf?.(row) ?? index}
                ref={list.measureElement}
                data-index={index}
                onFocus={() => setFocused(index)}
              >
                {draw(row, index === tabStop ? 0 : -1, index)}
              </div>
            );
          })}
        </div>
      </div>
    </section>
  );
}
