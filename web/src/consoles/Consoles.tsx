import { Plus, SquareTerminal } from "lucide-react";
import { useCallback, useRef, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { mirror, useTable, useWhere } from "../engine/mirror";
import type { Run } from "../engine/schema";
import { Button } from "../ui/Button";
import { commaList } from "../ui/format";
import { Menu, MenuItems } from "../ui/Menu";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Console } from "./Console";
import { consolePath, standing } from "./runs";
import "./consoles.css";

const OFFERED = 40;
const ENDED_KEPT = 3;

export const isLive = (run: Run) => run.ended === null;

export function Consoles() {
  const named = useSearchParams()[0].get("runs");
  const runs = useTable("runs");
  const automatic = useLiveAndRecent(runs);
  const ids = named === null ? automatic : [...new Set(commaList(named.toUpperCase()))];
  const latest = useRef(ids);
  latest.current = ids;
  const close = useCallback(
    (id: string) =>
      navigate(consolePath(latest.current.filter((each) => each !== id)), { replace: true }),
    [],
  );

  const tools = runs.length > 0 && (
    <>
      {named !== null && <Button onClick={() => navigate("/consoles")}>Show all live runs</Button>}
      <Menu
        label="Add a console"
        face={
          <>
            <Plus aria-hidden /> Add a console
          </>
        }
      >
        <Others shown={ids} />
      </Menu>
    </>
  );
  return (
    <Page title="Consoles" tools={tools}>
      {ids.length ? (
        <div className="consoles">
          {ids.map((id) => (
            <Console key={id} id={id} onClose={close} />
          ))}
        </div>
      ) : (
        <Empty
          icon={SquareTerminal}
          title={runs.length ? "No console is open" : "No runs yet"}
          text="Every run has a console: what the agent says, runs and edits, as it happens. You can write to it, or stop it."
        >
          <Link href="/" className="button">
            Give an agent an issue
          </Link>
        </Empty>
      )}
    </Page>
  );
}

/** The live runs. One that ends stays for a while, since it may be in the middle of being read. */
function useLiveAndRecent(runs: Run[]) {
  const live = useWhere("runs", isLive);
  const [seen, setSeen] = useState(() =>
    (live.length ? live : runs.slice(-2)).map((run) => run.id),
  );
  const fresh = live.map((run) => run.id).filter((id) => !seen.includes(id));
  if (fresh.length) {
    const ended = seen.filter((id) => !live.some((run) => run.id === id));
    const old = ended.slice(0, -ENDED_KEPT);
    setSeen([...seen.filter((id) => !old.includes(id)), ...fresh]);
  }
  return seen;
}

function Others({ shown }: { shown: string[] }) {
  const others = useTable("runs").filter((run) => !shown.includes(run.id));
  const offered = others.toReversed().sort((a, b) => +isLive(b) - +isLive(a));
  const actions = offered.slice(0, OFFERED).map((run) => ({
    label: `${run.id}  ${run.agent}, ${standing(run).toLowerCase()}: ${run.issue} ${mirror.find("issues", run.issue)?.title}`,
    run: () => navigate(consolePath([...shown, run.id]), { replace: true }),
  }));
  return (
    <MenuItems actions={actions.length ? actions : [{ label: "Every run is open", run() {} }]} />
  );
}
