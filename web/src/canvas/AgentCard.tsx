import { CirclePause, Pause, Play, Settings2, SquareTerminal, X } from "lucide-react";
import { useCallback, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { consolePath } from "../consoles/runs";
import { usePreflight } from "../engine/answers";
import { command } from "../engine/api";
import { useRecord, useWhere } from "../engine/mirror";
import type { AgentConfig, AgentStatus, Assignment, Run } from "../engine/schema";
import { useWaiting } from "../inbox/Waiting";
import { IssueMenu, retry } from "../issues/actions";
import { IssueLink } from "../issues/IssueLink";
import { Preflight } from "../issues/Preflight";
import { groupOf } from "../issues/states";
import { editAgent } from "../settings/AgentForm";
import { Button } from "../ui/Button";
import { capital, spoken, unmarked } from "../ui/format";
import { type Action, Menu, MenuItems } from "../ui/Menu";
import { Avatar, Badge } from "../ui/marks";
import { Notice, Refused } from "../ui/Notice";
import { Words } from "../ui/Text";
import { Quota } from "../usage/Quota";
import { Movable } from "./Movable";
import { move, refusedDrop } from "./moves";
import { Now } from "./Now";

const NEXT_SHOWN = 6;

type Props = { name: string; config?: AgentConfig; status?: AgentStatus };

export function AgentCard({ name, config, status }: Props) {
  const runs = useWhere(
    "runs",
    useCallback((run: Run) => run.agent === name && run.ended === null, [name]),
  );
  const work = useWhere(
    "assignments",
    useCallback((each: Assignment) => each.agent === name && each.status !== "closed", [name]),
  );
  const windows = useRecord("logins", status?.login)?.windows ?? [];
  const moving = move.use();
  const isTarget = moving?.to?.agent === name;
  const arriving = isTarget && moving.from.agent !== name ? moving.issue : null;
  const report = usePreflight(arriving, name).data;
  const refused = refusedDrop.use();
  const queue = work
    .filter((each) => each.status === "queued")
    .sort((a, b) => a.position - b.position);
  const about = config
    ? [spoken(config.role), runs[0]?.served || config.model || config.preset || config.harness]
    : ["Not in acc.toml: move its work"];

  return (
    <section
      className={isTarget ? "agent target" : "agent"}
      aria-label={name}
      data-lane={name}
      data-rows
    >
      <header>
        <Avatar name={name} />
        <div className="grow">
          <h2 className="cut" title={name}>
            {name}
          </h2>
          <p className="cut muted small">{about.join(" · ")}</p>
        </div>
        {status?.paused ? (
          <Button icon={Play} onClick={() => command("resume", { agent: name })}>
            Resume
          </Button>
        ) : (
          <span className={runs.length ? "slots working" : "slots"}>
            {runs.length
              ? `${runs.length} of ${config?.concurrency ?? 0}`
              : status?.held
                ? "Held"
                : "Idle"}
          </span>
        )}
        {config && (
          <Menu label={`Actions on ${name}`}>
            <MenuItems actions={actionsOn(name, runs, status)} />
          </Menu>
        )}
      </header>
      {status?.held && !status.paused && <Notice tone="warn" text={capital(status.held)} />}
      <h3>Now</h3>
      <ul>
        {runs.map((run) => (
          <Now key={run.id} run={run} />
        ))}
        {!runs.length && (
          <li className="vacant">{status?.paused ? "Paused" : "Nothing running"}</li>
        )}
      </ul>
      <Next name={name} queue={queue} status={status} reviews={config?.role === "reviewer"} />
      <ul>
        {work.map(
          (each) =>
            each.status === "resting" &&
            each.kind !== "review" && <Stuck key={each.id} id={each.issue} />,
        )}
      </ul>
      <Preflight report={report} moving={!!moving?.from.agent} />
      {refused?.agent === name && (
        <Refused refusal={refused.refusal}>
          <Button tone="quiet" icon={X} label="Dismiss" onClick={() => refusedDrop.set(null)} />
        </Refused>
      )}
      {windows.length > 0 && (
        <footer>
          <Quota windows={windows} />
        </footer>
      )}
    </section>
  );
}

function actionsOn(agent: string, runs: Run[], status?: AgentStatus): Action[] {
  const resume = () => command("resume", { agent });
  const actions = [
    runs.length > 0 && {
      label: "Open its consoles",
      icon: SquareTerminal,
      run: () => navigate(consolePath(runs.map((run) => run.id))),
    },
    status?.held && { label: status.paused ? "Resume" : "Try again now", icon: Play, run: resume },
    !status?.paused && {
      label: "Pause: start nothing more",
      icon: Pause,
      run: () => command("pause", { agent }),
    },
    runs.length > 0 && {
      label: "Pause, and end its runs",
      icon: CirclePause,
      run: () => command("pause", { agent, now: true }),
    },
    { label: "Settings…", icon: Settings2, run: () => editAgent(agent) },
  ];
  return actions.filter((each) => !!each);
}

type NextProps = { name: string; queue: Assignment[]; status?: AgentStatus; reviews: boolean };

function Next({ name, queue, status, reviews }: NextProps) {
  const [whole, setWhole] = useState(false);
  const moving = move.use();
  const shown = whole ? queue : queue.slice(0, NEXT_SHOWN);
  const waits = new Map(status?.next.map((each) => [each.issue, !each.in_turn && each.waits_for]));
  const others = shown.filter((each) => each.issue !== moving?.issue);
  const place = moving?.to?.agent === name ? moving.to.index : null;
  return (
    <>
      <h3>Next {queue.length > 0 && <span className="count">{queue.length}</span>}</h3>
      <ol className={place === others.length ? "next drop-after" : "next"}>
        {shown.map((each, index) => {
          const wait = waits.get(each.issue);
          return (
            <li
              key={each.id}
              data-queued={each.issue}
              className={place !== null && others[place] === each ? "drop-before" : ""}
            >
              <Movable id={each.issue} from={{ agent: name, index }}>
                {each.kind !== "implement" ? (
                  <Badge>{each.kind === "qa" ? "QA" : spoken(each.kind)}</Badge>
                ) : (
                  each.runs.length > 0 && <Badge>Rework</Badge>
                )}
              </Movable>
              {each.terms.held ? (
                <p className="why">
                  Held.{" "}
                  <Button
                    tone="quiet"
                    className="link"
                    onClick={() => command("start", { issue: each.issue })}
                  >
                    Start it
                  </Button>
                </p>
              ) : (
                wait &&
                !status?.held && (
                  <p className="why">
                    <Words text={`Waits for ${wait}`} />
                  </p>
                )
              )}
            </li>
          );
        })}
        {!queue.length && (
          <li className="vacant dashed">
            {reviews ? "Reviews come by themselves" : "Drop an issue here"}
          </li>
        )}
      </ol>
      {queue.length > NEXT_SHOWN && (
        <button type="button" className="more" onClick={() => setWhole(!whole)}>
          {whole ? "Show fewer" : `Show ${queue.length - NEXT_SHOWN} more`}
        </button>
      )}
    </>
  );
}

function Stuck({ id }: { id: string }) {
  const issue = useRecord("issues", id);
  const asked = useWaiting(id).find((item) => item.kind !== "alert");
  if (!issue || groupOf(issue.state) !== "stuck") return null;
  return (
    <li>
      <div className="movable">
        <IssueLink id={id} data-row />
        <IssueMenu id={id} />
      </div>
      <p className="why card-title">
        <Words
          text={`${spoken(issue.state)}: ${unmarked(issue.reason).replace(/; `acc retry .*/, "")}`}
        />
      </p>
      <p className="why">
        {asked ? (
          <Link href={`/inbox/${asked.id}`} className="link">
            Decide
          </Link>
        ) : (
          <Button tone="quiet" className="link" onClick={() => retry(id)}>
            Retry…
          </Button>
        )}
      </p>
    </li>
  );
}
