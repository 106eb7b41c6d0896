import { CircleDot, Plus, SearchX, UserPlus, Workflow } from "lucide-react";
import { useDeferredValue, useMemo, useRef } from "react";
import { mirror, useProject, useTable, useVersion } from "../engine/mirror";
import type { Issue } from "../engine/schema";
import { Button } from "../ui/Button";
import { showDialog } from "../ui/dialogs";
import { Filter } from "../ui/Field";
import { count, number } from "../ui/format";
import { enterRows, useKeys } from "../ui/keys";
import { Empty } from "../ui/Notice";
import { Page, Tabs, useQuery } from "../ui/Page";
import { AssignDialog } from "./AssignDialogs";
import { newIssue } from "./IssueForm";
import { Board, type Grouped, List } from "./IssueViews";
import { newGoal } from "./PlanDialogs";
import { Selection } from "./Selection";
import { matching } from "./search";
import { byPriority, GROUPS, groupOf, PRIORITIES } from "./states";
import "./issues.css";

export function Issues() {
  const query = useQuery();
  const issues = useTable("issues");
  const agents = Object.keys(useProject().config.agents);
  const labels = useMemo(
    () => [...new Set(issues.flatMap((each) => each.labels))].sort(),
    [issues],
  );
  const groups = useGrouped(issues, query.get);
  const shown = Object.values(groups).reduce((sum, each) => sum + each.length, 0);
  const search = useRef<HTMLInputElement>(null);
  const isBoard = query.get("view") === "board";
  useKeys({ "/": () => search.current?.select() });

  const filter = (name: string, label: string, of: Record<string, string> | string[]) => (
    <Filter
      label={label}
      of={of}
      value={query.get(name)}
      onChange={(value) => query.set({ [name]: value })}
    />
  );
  // The others are to be read first, and chosen one by one.
  const plain =
    groups.backlog?.filter((each) => !each.outsider && !each.drift && !each.link?.claimed) ?? [];
  const backlog = plain.reverse().sort(byPriority);
  const tools = (
    <>
      {backlog.length > 0 && agents.length > 0 && (
        <Button
          icon={UserPlus}
          onClick={() => showDialog(<AssignDialog keys={backlog.map((each) => each.id)} />)}
        >
          Assign {number(backlog.length)}…
        </Button>
      )}
      <Button icon={Workflow} onClick={newGoal}>
        Plan a goal…
      </Button>
      <Button icon={Plus} tone="primary" onClick={newIssue}>
        New issue
      </Button>
    </>
  );
  const bar = (
    <>
      <Tabs
        label="View"
        tabs={[
          { label: "List", href: query.href({ view: "" }), current: !isBoard },
          { label: "Board", href: query.href({ view: "board" }), current: isBoard },
        ]}
      />
      <input
        ref={search}
        type="search"
        className="issue-search"
        aria-label="Search issues"
        placeholder="Search  /"
        value={query.get("q")}
        onChange={(event) => query.set({ q: event.target.value })}
        onKeyDown={enterRows}
      />
      {filter("state", "State", GROUPS)}
      {filter("agent", "Agent", agents)}
      {filter("label", "Label", labels)}
      {filter("priority", "Priority", PRIORITIES)}
    </>
  );
  const title = (
    <>
      Issues <span className="muted count">{issues.length > 0 && number(shown)}</span>
    </>
  );
  return (
    <Page title={title} tools={tools} bar={issues.length > 0 && bar}>
      {!issues.length ? (
        <Empty
          icon={CircleDot}
          title="No issues yet"
          text="Say what you want done, and how to tell that it is. Then hand it to an agent."
        >
          <Button onClick={newIssue} shortcut="C">
            Add the first issue
          </Button>
        </Empty>
      ) : !shown ? (
        <Empty
          icon={SearchX}
          title="Nothing matches"
          text={`The filters hide ${count(issues.length, "issue")}.`}
        >
          <Button
            onClick={() => query.set({ q: "", state: "", agent: "", label: "", priority: "" })}
          >
            Clear the filters
          </Button>
        </Empty>
      ) : isBoard ? (
        <Board groups={groups} />
      ) : (
        <List groups={groups} />
      )}
      {!isBoard && <Selection />}
    </Page>
  );
}

/** By priority, and then newest first. What is queued is in the order that it runs in. */
function useGrouped(issues: Issue[], get: (name: string) => string): Grouped {
  const words = useDeferredValue(get("q"));
  const [state, agent, label, priority] = ["state", "agent", "label", "priority"].map(get);
  const assignments = useVersion("assignments");
  // biome-ignore lint/correctness/useExhaustiveDependencies: it reads the assignments
  return useMemo(() => {
    const found = issues
      .filter(matching(words))
      .filter(
        (issue) =>
          (!state || groupOf(issue.state) === state) &&
          (!label || issue.labels.includes(label)) &&
          (!priority || issue.priority === priority) &&
          (!agent || mirror.find("assignments", issue.assignment ?? "")?.agent === agent),
      );
    const groups = Object.groupBy(found.reverse().sort(byPriority), (issue) =>
      groupOf(issue.state),
    );
    const place = (issue: Issue) =>
      mirror.find("assignments", issue.assignment ?? "")?.position ?? 0;
    groups.queued?.sort((a, b) => place(a) - place(b));
    return groups;
  }, [issues, words, state, agent, label, priority, assignments]);
}
