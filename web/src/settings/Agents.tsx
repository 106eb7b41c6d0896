import { Bot, Plus } from "lucide-react";
import { useAnswer } from "../engine/answers";
import { api, reply } from "../engine/api";
import { useProject, useTable } from "../engine/mirror";
import { Button } from "../ui/Button";
import { tell } from "../ui/dialogs";
import { spoken } from "../ui/format";
import { Avatar, Badge } from "../ui/marks";
import { Empty } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Words } from "../ui/Text";
import { editAgent } from "./AgentForm";
import { Findings } from "./Findings";

export function Agents() {
  const agents = Object.entries(useProject().config.agents);
  const standings = useTable("agents");
  if (!agents.length) return <NoAgents />;
  const add = (
    <Button icon={Plus} onClick={() => editAgent()}>
      Add an agent
    </Button>
  );
  return (
    <Section title="Agents" aside={add}>
      <div className="panel">
        {agents.map(([name, agent]) => {
          const problem = standings.find((each) => each.id === name)?.problems[0];
          const facts = [
            agent.preset || agent.harness,
            agent.model,
            agent.provider,
            `${agent.concurrency} at once`,
          ];
          return (
            <button
              key={name}
              type="button"
              className="entry centred"
              onClick={() => editAgent(name)}
            >
              <Avatar name={name} />
              <div className="grow">
                <b>{name}</b> <span className="muted">{facts.filter(Boolean).join(" · ")}</span>
                {problem && (
                  <small>
                    <Words text={`${problem.cause} ${problem.remedy}`} />
                  </small>
                )}
              </div>
              {problem && <Badge tone="bad">Cannot run</Badge>}
              {agent.unsandboxed && <Badge>No sandbox</Badge>}
              <Badge>{agent.enabled ? spoken(agent.role) : "Disabled"}</Badge>
            </button>
          );
        })}
      </div>
    </Section>
  );
}

export function NoAgents() {
  const file = useAnswer("settings", () => api.GET("/api/settings"), useProject().config).data;
  const isNew = file?.exists === false;
  const text = isNew
    ? "We can find your coding tools and tests, and write `acc.toml` for them."
    : "An agent is one of your coding tools, on the subscription that you already have.";
  return (
    <Empty icon={Bot} title="Start with an agent" text={text}>
      {isNew && (
        <Button tone="primary" onClick={setUp}>
          Set up this project
        </Button>
      )}
      <Button onClick={() => editAgent()}>Add an agent</Button>
    </Empty>
  );
}

async function setUp() {
  const { found, missing } = await reply(api.POST("/api/init"));
  const findings = [
    ...found.map((text) => ({ status: "ok", text })),
    ...missing.map((text) => ({ status: "missing", text })),
  ];
  tell(
    "Wrote acc.toml",
    <>
      <Findings findings={findings} />
      <p className="muted">Under Settings, you can change its agents and checks, and try them.</p>
    </>,
  );
}
