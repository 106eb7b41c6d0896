import { Pause, Play, Plus } from "lucide-react";
import { useAnswer } from "../engine/answers";
import { api, command } from "../engine/api";
import { useSocket } from "../engine/connection";
import { useProject, useTable, useVersion, useWhere } from "../engine/mirror";
import type { Assignment } from "../engine/schema";
import { newIssue } from "../issues/IssueForm";
import { NoAgents } from "../settings/Agents";
import { Button } from "../ui/Button";
import { money } from "../ui/format";
import { Meter } from "../ui/marks";
import { Page, Scroll } from "../ui/Page";
import { AgentCard } from "./AgentCard";
import { Backlog } from "./Backlog";
import { Glance } from "./Glance";
import { MoveArea } from "./Movable";
import { activity } from "./Now";
import "./canvas.css";

const isOpen = (assignment: Assignment) => assignment.status !== "closed";

export function Canvas() {
  const { agents } = useProject().config;
  const version = useVersion("projects", "assignments", "issues", "agents", "logins", "budgets");
  const team = useAnswer("team", () => api.GET("/api/team"), version).data;
  const paused = useTable("agents").filter((each) => each.paused && each.id in agents);
  const names = Object.keys(agents);
  // An agent that was removed keeps a card for as long as it has work.
  const cards = [
    ...new Set([...names, ...useWhere("assignments", isOpen).map((each) => each.agent)]),
  ];
  const allPaused = paused.length === names.length;
  useSocket("/activity/socket", { heard: activity.set });

  const day = team?.day;
  const tools = (
    <>
      {day && (
        <div className="day-budget">
          <Meter
            label="Billed in 24h"
            percent={(100 * day.spent) / day.limit}
            text={`${money(day.spent)} of ${money(day.limit)}`}
          />
        </div>
      )}
      {names.length > 0 && (
        <Button
          icon={allPaused ? Play : Pause}
          onClick={() => command(allPaused ? "resume" : "pause", {})}
        >
          {allPaused ? "Resume all" : "Pause all"}
        </Button>
      )}
      <Button icon={Plus} tone="primary" onClick={newIssue}>
        New issue
      </Button>
    </>
  );
  return (
    <Page title="Canvas" tools={tools}>
      <MoveArea>
        {cards.length ? (
          <Scroll label="Team">
            <div className="canvas">
              <Glance />
              <div className="agents">
                {cards.map((name) => (
                  <AgentCard
                    key={name}
                    name={name}
                    config={agents[name]}
                    status={team?.agents.find((each) => each.name === name)}
                  />
                ))}
              </div>
            </div>
          </Scroll>
        ) : (
          <NoAgents />
        )}
        <Backlog />
      </MoveArea>
    </Page>
  );
}
