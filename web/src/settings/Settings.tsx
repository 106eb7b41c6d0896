import { RotateCw } from "lucide-react";
import { useState } from "react";
import { Redirect } from "wouter";
import { type Answer, useAnswer } from "../engine/answers";
import { api, Refusal, reply } from "../engine/api";
import { useProject } from "../engine/mirror";
import type { SettingsFile } from "../engine/schema";
import { Button } from "../ui/Button";
import { useDraft } from "../ui/drafts";
import { MOD, submitOnModEnter } from "../ui/keys";
import { Notice, Refused } from "../ui/Notice";
import { Page, Scroll, Tabs } from "../ui/Page";
import { toast } from "../ui/toasts";
import { Agents } from "./Agents";
import { ChecksSettings } from "./ChecksSettings";
import { Engine } from "./Engine";
import { Allowed, Policies } from "./Policies";
import { TrackerSettings } from "./TrackerSettings";
import "./settings.css";

export const PARTS = {
  agents: "Agents",
  checks: "Checks",
  policies: "Policies",
  tracker: "Tracker",
  allowed: "Allowed",
  file: "acc.toml",
  engine: "Engine",
};

export async function reload() {
  const { changed } = await reply(api.POST("/api/reload"));
  toast(changed ? "The new settings are in effect." : "No change.");
}

export function Settings({ part = "" }: { part?: string }) {
  const file = useAnswer(
    "settings",
    () => api.GET("/api/settings"),
    `${JSON.stringify(useProject().config)} ${part}`,
  );
  if (!(part in PARTS)) return <Redirect to="/settings/agents" replace />;
  const tabs = Object.entries(PARTS).map(([name, label]) => ({
    label,
    href: `/settings/${name}`,
    current: name === part,
  }));
  return (
    <Page title="Settings" bar={<Tabs label="Parts of the settings" tabs={tabs} />}>
      <Scroll label="Settings">
        <div className="prose">
          {file.data && !file.data.in_effect && (
            <Notice
              tone="warn"
              text={file.data.problem || "acc.toml has edits that are not in effect."}
            >
              <Button icon={RotateCw} onClick={() => reload().finally(file.refresh)}>
                Reload
              </Button>
            </Notice>
          )}
          {part === "agents" && <Agents />}
          {/* Only hidden, so that its edits outlast a look at another part. */}
          <div hidden={part !== "policies"}>
            <Policies />
          </div>
          {part === "checks" && <ChecksSettings runtimes={file.data?.runtimes} />}
          {part === "tracker" && <TrackerSettings />}
          {part === "allowed" && <Allowed />}
          {part === "file" && <Editor file={file} />}
          {part === "engine" && <Engine />}
        </div>
      </Scroll>
    </Page>
  );
}

function Editor({ file: { data: file, refresh } }: { file: Answer<SettingsFile> }) {
  /** With the version that it was made from, so that it cannot overwrite a later one. */
  const [draft, setDraft] = useDraft<Pick<SettingsFile, "text" | "version">>("acc.toml");
  const [refusal, setRefusal] = useState<Refusal>();
  if (!file) return null;
  function discard() {
    setDraft(undefined);
    setRefusal(undefined);
    refresh();
  }
  async function submit(event: React.SubmitEvent) {
    event.preventDefault();
    if (!draft) return;
    try {
      await api.PUT("/api/settings", { body: draft });
      toast("Saved, and in effect.");
      discard();
    } catch (error) {
      setRefusal(Refusal.of(error));
    }
  }
  return (
    <form className="stack" onSubmit={submit} onKeyDown={submitOnModEnter}>
      {!file.editable && (
        <Notice
          tone="warn"
          text="acc.toml holds what looks like a secret, which is hidden here. Edit the file by hand."
        />
      )}
      <textarea
        aria-label="acc.toml"
        className="mono editor"
        spellCheck={false}
        placeholder="This project has no acc.toml yet."
        readOnly={!file.editable}
        value={draft?.text ?? file.text}
        onChange={(event) =>
          setDraft({ version: (draft ?? file).version, text: event.target.value })
        }
      />
      <Refused refusal={refusal} />
      <div className="cluster">
        <Button type="submit" tone="primary" shortcut={`${MOD} ↵`} disabled={!draft}>
          Save and put into effect
        </Button>
        {draft && (
          <Button tone="quiet" onClick={discard}>
            Discard
          </Button>
        )}
      </div>
    </form>
  );
}
