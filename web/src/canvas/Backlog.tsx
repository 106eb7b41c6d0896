import { useDeferredValue, useMemo, useRef, useState } from "react";
import { useWhere } from "../engine/mirror";
import type { Issue } from "../engine/schema";
import { newIssue } from "../issues/IssueForm";
import { matching } from "../issues/search";
import { byPriority, groupOf, PriorityIcon } from "../issues/states";
import { Button } from "../ui/Button";
import { number } from "../ui/format";
import { enterRows, useKeys } from "../ui/keys";
import { Badge } from "../ui/marks";
import { VirtualList } from "../ui/VirtualList";
import { Movable } from "./Movable";
import { BACKLOG, move } from "./moves";

const isInBacklog = (issue: Issue) => groupOf(issue.state) === "backlog";

export function Backlog() {
  const issues = useWhere("issues", isInBacklog);
  const [query, setQuery] = useState("");
  const words = useDeferredValue(query);
  const rows = useMemo(() => issues.filter(matching(words)).sort(byPriority), [issues, words]);
  const moving = move.use();
  const search = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => search.current?.select() });

  const isTarget = moving?.to?.agent === "" && moving.from.agent !== "";
  return (
    <aside className={isTarget ? "backlog target" : "backlog"} aria-label="Backlog" data-lane="">
      <h2>
        Backlog <span className="muted count">{number(issues.length)}</span>
      </h2>
      {issues.length ? (
        <>
          <input
            ref={search}
            type="search"
            aria-label="Search the backlog"
            placeholder="Search  /"
            value={query}
            onChange={(event) => setQuery(event.target.value)}
            onKeyDown={enterRows}
          />
          <VirtualList
            label="Issues in the backlog"
            rows={rows}
            height={28}
            keyOf={(issue) => issue.id}
            before={!rows.length && <p className="muted">Nothing matches.</p>}
            draw={(issue, tabIndex) => (
              <Movable id={issue.id} from={BACKLOG} tabIndex={tabIndex}>
                {issue.drift && <Badge tone="warn">Drift</Badge>}
                {issue.outsider && <Badge tone="unsure">Outsider</Badge>}
                {issue.priority !== "none" && <PriorityIcon priority={issue.priority} />}
              </Movable>
            )}
          />
          <p className="muted small">
            Drag one to an agent, or press <kbd>Space</kbd> on it.
          </p>
        </>
      ) : (
        <div className="stack">
          <p className="muted">Add an issue, then drag it to an agent.</p>
          <Button onClick={newIssue} shortcut="C">
            Add an issue
          </Button>
        </div>
      )}
    </aside>
  );
}
