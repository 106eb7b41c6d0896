import { Command } from "cmdk";
import {
  Bot,
  FileCheck,
  Keyboard,
  OctagonX,
  Pause,
  Play,
  Plus,
  RefreshCw,
  RotateCw,
  Settings2,
  SquareTerminal,
  SunMoon,
  Workflow,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { verifyChain, verifyReceipt } from "../audit/Attest";
import { isLive } from "../consoles/Consoles";
import { consolePath } from "../consoles/runs";
import { sync } from "../deliver/Deliver";
import { useIssueDetail } from "../engine/answers";
import { command } from "../engine/api";
import { mirror, useProject, useTable } from "../engine/mirror";
import { KindIcon, useWaiting } from "../inbox/Waiting";
import { actionsOn, issueInView } from "../issues/actions";
import { newIssue } from "../issues/IssueForm";
import { issuePath } from "../issues/IssueLink";
import { newGoal } from "../issues/PlanDialogs";
import { matching } from "../issues/search";
import { StateIcon } from "../issues/states";
import { editAgent } from "../settings/AgentForm";
import { PARTS, reload } from "../settings/Settings";
import { closeDialog, Dialog, showDialog } from "../ui/dialogs";
import type { Action } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { PLACES } from "./places";
import { showShortcuts } from "./Shortcuts";
import { release, stopAll } from "./stopAll";
import { setTheme, THEMES, type Theme } from "./theme";

type Choice = Action & { sign?: ReactNode; hint?: string };

const MOST = 12;
/** Some commands act at once, so a few stray letters must not bring one up. */
const LEAST_TYPED = 4;
const goTo = (href: string) => () => navigate(href);

export const showPalette = () => showDialog(<Palette inView={issueInView()} />);

function Palette({ inView }: { inView: string | null }) {
  const [query, setQuery] = useState("");
  const groups = Object.entries(useChoices(query, inView)).filter(([, choices]) => choices.length);
  function choose(choice: Choice) {
    closeDialog();
    attempt(choice.run);
  }
  return (
    <Dialog light label="Search or command" className="palette">
      <Command label="Search or command" shouldFilter={false} vimBindings={false} loop>
        <Command.Input
          data-autofocus
          placeholder="Search issues, or type a command"
          value={query}
          onValueChange={setQuery}
        />
        <Command.List>
          {groups.map(([heading, choices]) => (
            <Command.Group key={heading} heading={heading}>
              {choices.slice(0, MOST).map((choice) => (
                <Command.Item
                  key={choice.label}
                  value={`${heading} ${choice.label}`}
                  className="item"
                  onSelect={() => choose(choice)}
                >
                  {choice.icon ? <choice.icon aria-hidden /> : choice.sign}
                  <span className="cut grow">{choice.label}</span>
                  {choice.hint && <kbd>{choice.hint}</kbd>}
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
        {!groups.length && (
          <p className="item muted">
            Nothing matches. To assign, take or retry an issue, add its key.
          </p>
        )}
      </Command>
    </Dialog>
  );
}

function useChoices(query: string, inView: string | null): Record<string, Choice[]> {
  const { config, kill_switch: stopped } = useProject();
  const [issues, runs, waiting] = [useTable("issues"), useTable("runs"), useWaiting()];
  const typed = query.toLowerCase().split(/\s+/).filter(Boolean);
  const named = typed.find((word) => mirror.find("issues", word.toUpperCase()));
  const issue = useIssueDetail(named ?? inView).data;
  const words = typed.filter((word) => word !== named || typed.length === 1);
  const some = (choices: Choice[]) =>
    choices.filter(({ label }) =>
      words.every((word) => ` ${label.toLowerCase()}`.includes(` ${word}`)),
    );
  const onceTyped = (choices: () => Choice[]) =>
    query.trim().length >= LEAST_TYPED ? some(choices()) : [];
  const exact = query.trim().toUpperCase();
  const found = words.length ? issues.filter(matching(query)).reverse() : [];
  found.sort((a, b) => +(b.id === exact) - +(a.id === exact));
  const issueChoices = found.slice(0, MOST).map(({ id, title, state }) => ({
    label: `${id}  ${title}`,
    sign: <StateIcon state={state} />,
    run: goTo(issuePath(id)),
  }));
  const isKey = found[0]?.id === exact;

  return {
    Issue: isKey ? issueChoices.slice(0, 1) : [],
    [issue?.key ?? "This issue"]: (isKey ? (all: Choice[]) => all : some)(
      issue ? actionsOn(issue) : [],
    ),
    Commands: [
      ...some([
        { label: "New issue", icon: Plus, hint: "C", run: newIssue },
        { label: "Plan a goal…", icon: Workflow, run: newGoal },
        stopped
          ? { label: "Release Stop all", icon: Play, run: release }
          : { label: "Stop all…", icon: OctagonX, run: stopAll },
      ]),
      ...onceTyped(() => [
        { label: "Pause every agent", icon: Pause, run: () => command("pause", {}) },
        { label: "Resume every agent", icon: Play, run: () => command("resume", {}) },
        { label: "Sync with the upstream branch", icon: RefreshCw, run: sync },
        { label: "Open a pull request, or land", icon: RefreshCw, run: goTo("/deliver") },
        { label: "Reload acc.toml", icon: RotateCw, run: reload },
        { label: "Verify a receipt…", icon: FileCheck, run: verifyReceipt },
        { label: "Verify the log", icon: FileCheck, run: verifyChain },
        { label: "Add an agent…", icon: Bot, run: () => editAgent() },
        { label: "Keyboard shortcuts", icon: Keyboard, hint: "?", run: showShortcuts },
        ...Object.entries(THEMES).map(([name, label]) => ({
          label: `Theme: ${label}`,
          icon: SunMoon,
          run: () => setTheme(name as Theme),
        })),
        ...Object.keys(config.agents).flatMap((agent) => [
          { label: `Pause ${agent}`, icon: Pause, run: () => command("pause", { agent }) },
          { label: `Resume ${agent}`, icon: Play, run: () => command("resume", { agent }) },
          { label: `Settings of ${agent}…`, icon: Bot, run: () => editAgent(agent) },
        ]),
      ]),
    ],
    "Go to": [
      ...some(
        PLACES.map(({ href, label, icon, key }) => ({
          label,
          icon,
          hint: `G ${key.toUpperCase()}`,
          run: goTo(href),
        })),
      ),
      ...onceTyped(() =>
        Object.entries({
          ...PARTS,
          engine: "Engine: doctor, baseline, notify, rebuild, clean",
        }).map(([part, label]) => ({
          label: `Settings: ${label}`,
          icon: Settings2,
          run: goTo(`/settings/${part}`),
        })),
      ),
    ],
    "Waiting for you": some(
      waiting.map((item) => ({
        label: `${item.id}  ${item.title}`,
        sign: <KindIcon item={item} />,
        run: goTo(`/inbox/${item.id}`),
      })),
    ),
    Issues: issueChoices.slice(+isKey),
    Consoles: some(
      runs
        .filter((run) => isLive(run) || run.id === exact)
        .map(({ id, agent, issue }) => ({
          label: `${id}  Console of ${agent} on ${issue}`,
          icon: SquareTerminal,
          run: goTo(consolePath([id])),
        })),
    ),
  };
}
