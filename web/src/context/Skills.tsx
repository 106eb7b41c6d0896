import { GraduationCap, Plus } from "lucide-react";
import { Link } from "wouter";
import { api } from "../engine/api";
import type { ContextFile, ContextPart } from "../engine/schema";
import { Button } from "../ui/Button";
import { FormDialog, showDialog, type Values } from "../ui/dialogs";
import { Field } from "../ui/Field";
import { Empty } from "../ui/Notice";
import { Tabs, useQuery } from "../ui/Page";
import { Document } from "./Document";

export function Skills({ parts, stamp }: { parts: ContextPart[]; stamp: string }) {
  const query = useQuery();
  const skills = parts.filter(({ kind }) => kind === "skill");
  const asked = query.get("skill") || skills[0]?.name;
  const chosen = skills.find(({ name }) => name === asked);
  const file = query.get("file");
  const add = () => showDialog(<NewSkill onAdded={(skill) => query.set({ skill, file: "" })} />);
  if (!skills.length) {
    return (
      <Empty
        icon={GraduationCap}
        title="No skills yet"
        text="A skill is a folder with a `SKILL.md` that says how one kind of job is done here. Agents see each one's description, and read those that apply."
      >
        <Button tone="primary" icon={Plus} onClick={add}>
          New skill…
        </Button>
      </Empty>
    );
  }
  function lead({ files }: ContextFile) {
    const tabs = files.map((each, index) => ({
      label: each,
      href: query.href({ file: index ? each : "" }),
      current: each === (file || files[0]),
    }));
    return (
      <>
        <p className="muted">{chosen?.description}</p>
        {tabs.length > 1 && <Tabs label="The skill's files" tabs={tabs} />}
      </>
    );
  }
  const name = `skill:${asked}${file && `/${file}`}`;
  return (
    <>
      <aside className="shelf" aria-label="Skills">
        <header>
          <Button icon={Plus} onClick={add}>
            New skill…
          </Button>
        </header>
        <div data-rows>
          {skills.map((skill) => (
            <Link
              key={skill.name}
              href={query.href({ skill: skill.name, file: "" })}
              className="entry"
              aria-current={skill === chosen ? "true" : undefined}
              data-row
            >
              <b className="cut">{skill.name}</b>
              <small className="clamp">{skill.description}</small>
            </Link>
          ))}
        </div>
      </aside>
      <Document key={name} name={name} part={chosen} stamp={stamp} lead={lead} />
    </>
  );
}

function NewSkill({ onAdded }: { onAdded(name: string): void }) {
  async function submit(values: Values) {
    const body = { name: values("name").trim(), description: values("description") };
    await api.POST("/api/context/skills", { body });
    onAdded(body.name);
  }
  return (
    <FormDialog title="New skill" confirm="Create" onSubmit={submit}>
      <Field label="Name" help="Lower-case letters, digits and hyphens, like `db-migrations`.">
        <input name="name" required data-autofocus autoComplete="off" />
      </Field>
      <Field label="Description" help="What it covers, and when to use it. Agents choose by this.">
        <textarea name="description" rows={3} maxLength={1024} required />
      </Field>
    </FormDialog>
  );
}
