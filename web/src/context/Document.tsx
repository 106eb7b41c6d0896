import { BookOpen, Pencil, ScrollText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAnswer } from "../engine/answers";
import { api, Refusal } from "../engine/api";
import type { ContextFile, ContextPart } from "../engine/schema";
import { Button } from "../ui/Button";
import { useDraft } from "../ui/drafts";
import { MOD, submitOnModEnter } from "../ui/keys";
import { Markdown } from "../ui/Markdown";
import { Badge } from "../ui/marks";
import { Empty, Notice, Refused, Unanswered } from "../ui/Notice";
import { Scroll } from "../ui/Page";
import { Code } from "../ui/Text";
import { toast } from "../ui/toasts";

const PURPOSES = {
  contract: [
    ScrollText,
    "The rules that all work keeps to: interfaces, names and layers. Every author and reviewer gets it, so that parallel work fits together.",
  ],
  brief: [
    BookOpen,
    "What the project is, whom it is for, and where things are. Every agent starts with it, and spends less finding its way.",
  ],
} as const;
const FRONT_MATTER = /^---\r?\n.*?\n---\r?\n/s;

/** With the version that it was made from, so that it cannot overwrite a later one. */
export type Draft = Pick<ContextFile, "text" | "version">;

type Props = {
  name: string;
  part?: ContextPart;
  stamp: string;
  /** Goes between the heading and the text. */
  lead?(file: ContextFile): ReactNode;
};

export function Document({ name, part, stamp, lead }: Props) {
  const ask = () => api.GET("/api/context/file", { params: { query: { name } } });
  const { data: file, refusal, refresh } = useAnswer(name, ask, stamp);
  const [draft, setDraft] = useDraft<Draft>(`context ${name}`);
  if (!file) return <Unanswered refusal={refusal} />;
  const edit = () => setDraft({ text: file.text, version: file.version });
  if (!draft && !file.text.trim() && (name === "contract" || name === "brief")) {
    const [icon, text] = PURPOSES[name];
    return (
      <Empty icon={icon} title={`No ${name} yet`} text={text}>
        <Button tone="primary" icon={Pencil} onClick={edit}>
          Write the {name}
        </Button>
      </Empty>
    );
  }
  return (
    <Scroll label={name}>
      <div className="prose reading">
        <header className="cluster">
          <code className="muted path grow" title={file.path}>
            {file.path.split("/").slice(-3).join("/")}
          </code>
          {part && (
            <span title="New assignments get this version. Earlier ones keep theirs.">
              <Badge>Version {part.version}</Badge>
            </span>
          )}
          {!draft && file.editable && (
            <Button icon={Pencil} onClick={edit}>
              Edit
            </Button>
          )}
        </header>
        {!file.editable && (
          <Notice
            tone="warn"
            text="It holds what looks like a secret, which is hidden here and from agents. Edit the file by hand."
          />
        )}
        {lead?.(file)}
        {draft ? (
          <Editor name={name} draft={draft} setDraft={setDraft} refresh={refresh} />
        ) : /\.md$|^[^/]*$/i.test(name) ? (
          <Markdown
            text={part?.description ? file.text.replace(FRONT_MATTER, "") : file.text}
            open
          />
        ) : (
          <Code text={file.text} />
        )}
      </div>
    </Scroll>
  );
}

type EditorProps = { name: string; draft: Draft; setDraft(draft?: Draft): void; refresh(): void };

function Editor({ name, draft, setDraft, refresh }: EditorProps) {
  const [refusal, setRefusal] = useState<Refusal>();
  function close() {
    setDraft(undefined);
    refresh();
  }
  async function submit(event: React.SubmitEvent) {
    event.preventDefault();
    try {
      await api.PUT("/api/context/file", { body: { name, ...draft } });
      toast("Saved. New assignments get this version.");
      close();
    } catch (error) {
      setRefusal(Refusal.of(error));
    }
  }
  return (
    <form className="stack" onSubmit={submit} onKeyDown={submitOnModEnter}>
      <Refused refusal={refusal} />
      <textarea
        aria-label="Text"
        className="mono"
        // biome-ignore lint/a11y/noAutofocus: the owner has just asked to edit it
        autoFocus
        placeholder="Markdown"
        value={draft.text}
        onChange={(event) => setDraft({ ...draft, text: event.target.value })}
      />
      <div className="cluster">
        <Button type="submit" tone="primary" shortcut={`${MOD} ↵`}>
          Save
        </Button>
        <Button tone="quiet" onClick={close}>
          Discard
        </Button>
        <span className="muted aside">Work that is already assigned keeps its version.</span>
      </div>
    </form>
  );
}
