import { useProject } from "../engine/mirror";
import type { TrackerConfig } from "../engine/schema";
import type { Setting } from "./fields";
import { SettingsForm } from "./SettingsForm";

export function TrackerSettings() {
  const { tracker } = useProject().config;
  const setting = (
    name: keyof TrackerConfig,
    label: string,
    help?: string,
    more?: Partial<Setting>,
  ): Setting => ({ key: ["tracker", name], label, help, value: tracker[name], ...more });
  const kinds = {
    [tracker.kind]: tracker.kind,
    local: "Local",
    github: "GitHub",
    linear: "Linear",
  };
  const groups = {
    "Where issues live": [
      setting("kind", "Tracker", undefined, { kind: kinds }),
      setting("repo", "Repository", "For GitHub.", { placeholder: "owner/name" }),
      setting("team", "Team", "For Linear: its key or name."),
      setting("project", "Project", "For Linear."),
      setting("labels", "Labels", "Only issues with one of these, with commas."),
      setting("token_env", "Token's variable", "By default `GITHUB_TOKEN` or `LINEAR_API_KEY`."),
      setting("api_url", "API URL", "For GitHub Enterprise."),
    ],
    "What is written": [
      setting("live", "Live", "Until then nothing is written, and you see what would be."),
      setting("done_when", "Done", undefined, {
        kind: { upstream: "Once it is upstream", verified: "Once it is verified" },
      }),
    ],
    "What follows here": [
      setting("auto_assign", "Assign by label", "Members' issues with one of these labels."),
      setting("trust", "Trusted authors", "They count as members of the team."),
      setting("drift", "Alert on drift", undefined, {
        kind: { all: "In all issues", assigned: "In assigned issues" },
      }),
      setting("poll_every", "Seconds between polls"),
    ],
  };
  return <SettingsForm groups={groups} />;
}
