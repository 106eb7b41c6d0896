import { Bug, KeyRound, MapPinOff, Unplug } from "lucide-react";
import { Link, Route, Switch, useLocation } from "wouter";
import { Audit } from "../audit/Audit";
import { Canvas } from "../canvas/Canvas";
import { Consoles } from "../consoles/Consoles";
import { Context } from "../context/Context";
import { Deliver } from "../deliver/Deliver";
import { Digest } from "../digest/Digest";
import { link, signInProblem } from "../engine/connection";
import { useProject } from "../engine/mirror";
import { Inbox } from "../inbox/Inbox";
import { actOnIssueInView } from "../issues/actions";
import { newIssue } from "../issues/IssueForm";
import { IssuePage } from "../issues/IssuePage";
import { Issues } from "../issues/Issues";
import { Settings } from "../settings/Settings";
import { Stacks } from "../stacks/Stacks";
import { Tracker } from "../tracker/Tracker";
import { Boundary } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { Dialogs } from "../ui/dialogs";
import { stepThroughRows, useKeys } from "../ui/keys";
import { Empty, Notice } from "../ui/Notice";
import { attempt, Toasts } from "../ui/toasts";
import { Scorecards } from "../usage/Scorecards";
import { Usage } from "../usage/Usage";
import { showPalette } from "./Palette";
import { PLACES } from "./places";
import { showShortcuts } from "./Shortcuts";
import { Sidebar } from "./Sidebar";
import { release, stopAll } from "./stopAll";
import "./shell.css";

export function App() {
  const state = link.use();
  const problem = signInProblem.use();
  const isLoaded = !!useProject();
  if (state !== "signed_out" && isLoaded) return <Shell />;
  return (
    <main className="gate">
      <h1 className="unseen">One Connect</h1>
      {state === "signed_out" && (
        <Empty
          icon={KeyRound}
          title="This browser is not signed in"
          text={`${problem} Run \`acc open\` in your project, and it signs you in.`}
        />
      )}
      {state === "offline" && (
        <Empty
          icon={Unplug}
          title="The engine is not answering"
          text="Start it with `acc up`. This page finds it by itself."
        />
      )}
    </main>
  );
}

function Shell() {
  const [path, navigate] = useLocation();
  const section = path.split("/")[1];
  useKeys({
    "mod+k": showPalette,
    "mod+.": stopAll,
    c: newIssue,
    a: section !== "inbox" && (() => attempt(() => actOnIssueInView("assign", "reassign"))),
    e: () => attempt(() => actOnIssueInView("edit")),
    "?": showShortcuts,
    ...Object.fromEntries(PLACES.map(({ key, href }) => [`g ${key}`, () => navigate(href)])),
  });
  const inRows = (step: number) =>
    document.activeElement?.matches("[data-row]") ? stepThroughRows(step) : false;
  // In the inbox, J and K go from item to item.
  const lists = section !== "inbox";
  useKeys(
    { j: lists && (() => stepThroughRows(1)), k: lists && (() => stepThroughRows(-1)) },
    true,
  );
  function arrows(event: React.KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && !event.defaultPrevented && inRows(step) !== false) event.preventDefault();
  }
  return (
    <div className="shell">
      <Sidebar />
      <main onKeyDown={arrows}>
        <Banner />
        <Boundary
          key={section}
          fallback={
            <Empty
              icon={Bug}
              title="This page could not be drawn"
              text="The engine is unharmed. Reload, or use the `acc` command."
            />
          }
        >
          <Pages />
        </Boundary>
      </main>
      <Dialogs />
      <Toasts />
    </div>
  );
}

function Banner() {
  const isOffline = link.use() !== "online";
  const stopped = useProject().kill_switch;
  return (
    <div className="banner" role="status">
      {isOffline && (
        <Notice
          tone="warn"
          text="Offline, so this may be out of date. It catches up when the engine is back: `acc up`. To stop every run meanwhile: `acc kill-all`."
        />
      )}
      {stopped && !isOffline && (
        <Notice
          tone="bad"
          text="Everything is stopped. Nothing starts or merges until you release it."
        >
          <Button onClick={release}>Release</Button>
        </Notice>
      )}
    </div>
  );
}

function Pages() {
  return (
    <Switch>
      <Route path="/" component={Canvas} />
      <Route path="/inbox/:id?">{({ id }) => <Inbox id={id} />}</Route>
      <Route path="/issues" component={Issues} />
      <Route path="/issues/:key/:tab?">
        {({ key, tab }) => <IssuePage key={key} id={key} tab={tab} />}
      </Route>
      <Route path="/consoles" component={Consoles} />
      <Route path="/deliver" component={Deliver} />
      <Route path="/stacks" component={Stacks} />
      <Route path="/tracker" component={Tracker} />
      <Route path="/context/:tab?">{({ tab }) => <Context tab={tab} />}</Route>
      <Route path="/digest" component={Digest} />
      <Route path="/audit" component={Audit} />
      <Route path="/scorecards" component={Scorecards} />
      <Route path="/usage" component={Usage} />
      <Route path="/settings/:part?">{({ part }) => <Settings part={part} />}</Route>
      <Route>
        <h1 className="unseen">Not found</h1>
        <Empty icon={MapPinOff} title="There is no such page" text="">
          <Link href="/" className="button">
            Go to the canvas
          </Link>
        </Empty>
      </Route>
    </Switch>
  );
}
