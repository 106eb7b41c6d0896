import {
  DndContext,
  DragOverlay,
  PointerSensor,
  useDraggable,
  useSensor,
  useSensors,
} from "@dnd-kit/core";
import { type ReactNode, useEffect, useRef } from "react";
import { useRecord } from "../engine/mirror";
import { IssueMenu } from "../issues/actions";
import { IssueLink } from "../issues/IssueLink";
import { StateIcon } from "../issues/states";
import { aimAt, drop, landing, type Move, move, nudge, type Place, pickUp } from "./moves";

const HELP = "move-help";
const KEYS: Record<string, () => void> = {
  ArrowLeft: () => nudge(-1, 0),
  ArrowRight: () => nudge(1, 0),
  ArrowUp: () => nudge(0, -1),
  ArrowDown: () => nudge(0, 1),
  " ": drop,
  Enter: drop,
  Escape: () => move.set(null),
  Tab: () => move.set(null),
};
const POINTER = { activationConstraint: { distance: 4 } };
const nothing = () => undefined;
const SILENT = {
  announcements: {
    onDragStart: nothing,
    onDragOver: nothing,
    onDragEnd: nothing,
    onDragCancel: nothing,
  },
};

/** Where issues can be moved, by pointer or by keys. */
export function MoveArea({ children }: { children: ReactNode }) {
  return (
    <DndContext
      sensors={useSensors(useSensor(PointerSensor, POINTER))}
      accessibility={SILENT}
      autoScroll={{ canScroll: (element) => !element.closest(".backlog") }}
      onDragStart={({ active }) => pickUp(active.data.current as Move)}
      onDragEnd={drop}
      onDragCancel={() => move.set(null)}
    >
      {children}
      <Moving />
    </DndContext>
  );
}

function Moving() {
  const moving = move.use();
  const issue = useRecord("issues", moving?.issue);
  const byKeys = moving?.byKeys;
  useEffect(() => {
    if (byKeys === undefined) return;
    const over = new AbortController();
    const options = { capture: true, signal: over.signal };
    const pressed = (event: KeyboardEvent) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (!(event.repeat && event.key === " ")) KEYS[event.key]?.();
    };
    if (byKeys) {
      addEventListener("keydown", pressed, options);
      addEventListener("pointerdown", () => move.set(null), options);
    } else addEventListener("pointermove", aimAt, options);
    return () => over.abort();
  }, [byKeys]);
  useEffect(() => () => move.set(null), []);

  const to = moving?.to;
  const where = to?.agent ? `${to.agent}, place ${to.index + 1}` : "the backlog";
  return (
    <>
      <DragOverlay dropAnimation={null}>
        {issue && (
          <div className="issue-line lifted">
            <StateIcon state={issue.state} />
            <span className="key">{issue.id}</span>
            <span className="cut">{issue.title}</span>
          </div>
        )}
      </DragOverlay>
      <p id={HELP} hidden>
        Press Space to move it.
      </p>
      <div role="status" className={byKeys ? "move-keys" : "unseen"}>
        {to && (
          <>
            <b>
              {moving.issue} to {where}
            </b>
            <span className="muted">
              <kbd>←</kbd> <kbd>→</kbd> agent <kbd>↑</kbd> <kbd>↓</kbd> place <kbd>Space</kbd> drop{" "}
              <kbd>Esc</kbd> cancel
            </span>
          </>
        )}
      </div>
    </>
  );
}

type Props = {
  id: string;
  from: Place;
  running?: boolean;
  tabIndex?: number;
  children?: ReactNode;
};

export function Movable({ id, from, running = false, tabIndex, children }: Props) {
  const what = { issue: id, from, running };
  const { setNodeRef, listeners } = useDraggable({
    id: `${id} ${from.agent} ${running}`,
    data: { ...what, byKeys: false },
  });
  const isMoving = move.use()?.issue === id;
  const link = useRef<HTMLAnchorElement>(null);
  const lands = landing.use();
  useEffect(() => {
    if (lands?.issue !== id || lands.agent !== from.agent) return;
    link.current?.focus();
    // It may yet go from Next to Now.
    const timer = setTimeout(() => landing.set(null), 500);
    return () => clearTimeout(timer);
  }, [lands, id, from.agent]);

  function pressed(event: React.KeyboardEvent) {
    if (event.key !== " " || event.defaultPrevented) return;
    event.preventDefault();
    pickUp({ ...what, byKeys: true });
  }
  return (
    <div ref={setNodeRef} className={isMoving ? "movable moving" : "movable"}>
      <IssueLink
        id={id}
        ref={link}
        tabIndex={tabIndex}
        draggable={false}
        aria-describedby={HELP}
        data-row
        {...listeners}
        onKeyDown={pressed}
      >
        {children}
      </IssueLink>
      <IssueMenu id={id} tabIndex={tabIndex} />
    </div>
  );
}
