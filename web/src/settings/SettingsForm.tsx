import { useState } from "react";
import { Refusal } from "../engine/api";
import { Button } from "../ui/Button";
import { Refused } from "../ui/Notice";
import { Section } from "../ui/Page";
import { toast } from "../ui/toasts";
import { changesIn, type Setting, SettingField, save } from "./fields";

/** Settings that have changed elsewhere replace those shown. */
export function SettingsForm({ groups }: { groups: Record<string, Setting[]> }) {
  return <Form key={JSON.stringify(groups)} groups={groups} />;
}

function Form({ groups }: { groups: Record<string, Setting[]> }) {
  const [changes, setChanges] = useState<ReturnType<typeof changesIn>>([]);
  const [refusal, setRefusal] = useState<Refusal>();
  function edited({ currentTarget: form }: React.SyntheticEvent<HTMLFormElement>) {
    const data = new FormData(form);
    setRefusal(undefined);
    setChanges(changesIn(Object.values(groups).flat(), (name) => String(data.get(name) ?? "")));
  }
  function submit(event: React.SubmitEvent) {
    event.preventDefault();
    save(changes).then(
      () => toast("Saved to acc.toml, and in effect."),
      (error) => setRefusal(Refusal.of(error)),
    );
  }
  return (
    <form className="policies" onChange={edited} onSubmit={submit} onReset={() => setChanges([])}>
      {Object.entries(groups).map(([title, settings]) => (
        <Section key={title} title={title}>
          <div className="panel">
            {settings.map((setting) => (
              <SettingField key={setting.label} setting={setting} inline />
            ))}
          </div>
        </Section>
      ))}
      {changes.length > 0 && (
        <div className="unsaved">
          <div className="grow">
            {refusal ? <Refused refusal={refusal} /> : "Saving keeps your comments in acc.toml."}
          </div>
          <Button type="reset" tone="quiet">
            Discard
          </Button>
          <Button type="submit" tone="primary">
            Save
          </Button>
        </div>
      )}
    </form>
  );
}
