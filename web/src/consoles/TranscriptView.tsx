import { ArrowDown } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Button } from "../ui/Button";
import { type ListHandle, VirtualList } from "../ui/VirtualList";
import { Find } from "./Find";
import { RowView } from "./RowView";
import { useTranscript } from "./transcript";

type Props = {
  id: string;
  worktree: string;
  live: boolean;
  finding?: boolean;
  onStopFinding?(): void;
};

export function TranscriptView({ id, worktree, live, finding, onStopFinding }: Props) {
  const [box, inView] = useInView();
  const { rows, version, whole } = useTranscript(id, inView);
  const [follow, setFollow] = useState(true);
  const [match, setMatch] = useState<number | null>(null);
  const list = useRef<ListHandle>(null);
  const found = finding ? match : null;
  function show(row: number | null) {
    setMatch(row);
    if (row === null) return;
    setFollow(false);
    list.current?.show(row, "center");
  }
  return (
    <div className="console-rows" ref={box}>
      {finding && (
        <Find rows={rows} version={version} onFound={show} onClose={() => onStopFinding?.()} />
      )}
      <VirtualList
        ref={list}
        label={`Transcript of ${id}`}
        rows={rows}
        count={rows.length}
        height={28}
        follow={follow}
        onFollow={setFollow}
        before={
          !rows.length && (
            <p className="line muted">{whole ? "It printed nothing." : "Nothing yet."}</p>
          )
        }
        draw={(row, _, index) => (
          <div className={`line ${row.kind} ${index === found ? "found" : ""}`}>
            <RowView row={row} worktree={worktree} found={index === found} live={live} />
          </div>
        )}
      />
      {!follow && (
        <Button className="follow" icon={ArrowDown} onClick={() => setFollow(true)}>
          {live ? "Follow" : "To the end"}
        </Button>
      )}
    </div>
  );
}

/** A console that is scrolled out of sight reads nothing, and catches up when it is back. */
function useInView() {
  const box = useRef<HTMLDivElement>(null);
  const [inView, setInView] = useState(false);
  useEffect(() => {
    const watcher = new IntersectionObserver((seen) => setInView(!!seen.at(-1)?.isIntersecting));
    if (box.current) watcher.observe(box.current);
    return () => watcher.disconnect();
  }, []);
  return [box, inView] as const;
}
