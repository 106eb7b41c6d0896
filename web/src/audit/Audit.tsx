import { History } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { consolePath } from "../consoles/runs";
import type { AuditEntry } from "../engine/schema";
import { KeyLink } from "../issues/IssueLink";
import { Filter } from "../ui/Field";
import { actorName, capital, moment } from "../ui/format";
import { Empty, Unanswered } from "../ui/Notice";
import { Page, useQuery, When } from "../ui/Page";
import { Code } from "../ui/Text";
import { VirtualList } from "../ui/VirtualList";
import { AttestTools } from "./Attest";
import { useAudit } from "./pages";
import { Happening, KINDS } from "./Timeline";

const labelled = (names: string[], label: (name: string) => string) =>
  Object.fromEntries(names.map((name) => [name, label(name)]));

export function Audit() {
  const query = useQuery();
  const [actor, issue, everything] = [
    query.get("actor"),
    query.get("issue"),
    !!query.get("everything"),
  ];
  const kind = query.get("kind") as AuditEntry["kind"];
  const { page, refusal, more } = useAudit({ actor, issue: issue.trim(), kind, everything });
  const [open, setOpen] = useState<number | null>(null);

  const bar = (
    <>
      <Filter
        label="Actor"
        value={actor}
        of={labelled(page?.actors ?? [], actorName)}
        onChange={(actor) => query.set({ actor })}
      />
      <Filter
        label="Kind"
        value={kind}
        of={labelled(Object.keys(KINDS), capital)}
        onChange={(kind) => query.set({ kind })}
      />
      <input
        type="search"
        aria-label="Issue"
        placeholder="Issue key"
        size={12}
        value={issue}
        onChange={(event) => query.set({ issue: event.target.value })}
      />
      <label className="check muted">
        <input
          type="checkbox"
          checked={everything}
          onChange={(event) => query.set({ everything: event.target.checked ? "1" : "" })}
        />
        Bookkeeping too
      </label>
    </>
  );
  const draw = (entry: AuditEntry, tabIndex: number) => (
    <div className="audit-row">
      <div className="cluster-row">
        <button
          type="button"
          className="entry grow"
          aria-expanded={open === entry.seq}
          tabIndex={tabIndex}
          data-row
          onClick={() => setOpen(open === entry.seq ? null : entry.seq)}
        >
          <span className="key when">
            <When epoch={entry.time} />
          </span>
          <Happening entry={entry} />
        </button>
        {entry.issue && <KeyLink id={entry.issue} tabIndex={tabIndex} />}
      </div>
      {open === entry.seq && <Stored entry={entry} />}
    </div>
  );
  return (
    <Page title="Audit" tools={<AttestTools />} bar={bar}>
      {refusal ? (
        <Unanswered title="Nothing matches" refusal={refusal} />
      ) : page?.entries.length === 0 ? (
        <Empty
          icon={History}
          title="Nothing matches"
          text="All that you, the agents and the engine do is on record here, in a log that cannot be changed unnoticed."
        />
      ) : (
        <VirtualList
          label="Events"
          rows={page?.entries ?? []}
          height={33}
          keyOf={(entry) => entry.seq}
          draw={draw}
          onEnd={page?.next ? more : undefined}
        />
      )}
    </Page>
  );
}

function Stored({ entry }: { entry: AuditEntry }) {
  return (
    <div className="stack log">
      <p className="muted small">
        Event {entry.seq}, by {entry.actor}, {moment(entry.time)}. Hash{" "}
        <code>{entry.hash.slice(0, 16)}</code>{" "}
        {entry.run && (
          <Link href={consolePath([entry.run])} className="link">
            Console of {entry.run}
          </Link>
        )}
      </p>
      <Code text={JSON.stringify(entry.data, null, 2)} lines={24} />
    </div>
  );
}
