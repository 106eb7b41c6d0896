import { Redirect } from "wouter";
import { useAnswer } from "../engine/answers";
import { api } from "../engine/api";
import { useProject } from "../engine/mirror";
import { Notice } from "../ui/Notice";
import { Page, Tabs } from "../ui/Page";
import { Document } from "./Document";
import { useReturns } from "./focus";
import { GraphPanel } from "./GraphPanel";
import { Messages } from "./Messages";
import { Notes } from "./Notes";
import { Skills } from "./Skills";
import "./context.css";

const TABS = {
  contract: "Contract",
  brief: "Brief",
  skills: "Skills",
  notes: "Notes",
  graph: "Code graph",
  messages: "Messages",
};

export function Context({ tab = "" }: { tab?: string }) {
  const { context_at, config } = useProject();
  const stamp = `${context_at} ${JSON.stringify(config?.context)} ${useReturns()}`;
  const { data: found } = useAnswer("context", () => api.GET("/api/context"), `${stamp} ${tab}`);
  if (!(tab in TABS)) return <Redirect to="/context/contract" replace />;
  const tabs = Object.entries(TABS).map(([name, label]) => ({
    label,
    href: `/context/${name}`,
    current: name === tab,
  }));
  return (
    <Page title="Context" bar={<Tabs label="Parts of the context" tabs={tabs} />}>
      <div className="shared-context">
        <div className="banner">
          {found?.problems.map(({ cause, remedy }) => (
            <Notice key={cause} tone="bad" text={`Nothing can be assigned. ${cause} ${remedy}`} />
          ))}
        </div>
        <div className="page-body">
          {(tab === "contract" || tab === "brief") && (
            <Document
              key={tab}
              name={tab}
              part={found?.parts.find(({ kind }) => kind === tab)}
              stamp={stamp}
            />
          )}
          {tab === "skills" && found && <Skills parts={found.parts} stamp={stamp} />}
          {tab === "graph" && <GraphPanel />}
          {tab === "messages" && <Messages />}
          {tab === "notes" && <Notes vault={found?.vault} stamp={stamp} />}
        </div>
      </div>
    </Page>
  );
}
