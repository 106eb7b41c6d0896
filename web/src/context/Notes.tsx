import { NotebookText, SearchX } from "lucide-react";
import { Link } from "wouter";
import { useAnswer } from "../engine/answers";
import { api } from "../engine/api";
import { useVersion } from "../engine/mirror";
import { count, visible } from "../ui/format";
import { enterRows } from "../ui/keys";
import { Empty, Unanswered } from "../ui/Notice";
import { useQuery } from "../ui/Page";
import { Note } from "./Note";

const SHOWN = 50;

export function Notes({ vault, stamp }: { vault?: string; stamp: string }) {
  const query = useQuery();
  const words = query.get("q");
  const fresh = `${stamp} ${useVersion("issues")}`;
  const params = { query: { query: words, limit: SHOWN } };
  const ask = () => api.GET("/api/context/search", { params });
  const { data: found, refusal } = useAnswer("notes", ask, `${fresh} ${words}`);
  if (refusal) return <Unanswered refusal={refusal} title="The vault cannot be read" />;
  if (!found) return <p className="empty muted reading-vault">Reading the vault…</p>;
  if (!found.notes) {
    return (
      <Empty
        icon={NotebookText}
        title="No notes yet"
        text="Handoffs, lessons and your decisions are written here as work goes on. To share an Obsidian vault, or any folder of Markdown, set `vault` under `[context]`."
      >
        <Link href="/settings/file" className="button">
          Edit acc.toml
        </Link>
      </Empty>
    );
  }
  const chosen = query.get("note") || found.hits[0]?.path;
  return (
    <>
      <aside className="shelf" aria-label="Notes">
        <header>
          <input
            type="search"
            aria-label="Search the notes"
            placeholder={`Search ${count(found.notes, "note")}`}
            title={vault}
            value={words}
            onChange={(event) => query.set({ q: event.target.value, note: "", heading: "" })}
            onKeyDown={enterRows}
          />
        </header>
        <div data-rows>
          {found.hits.map(({ path, title, snippet }) => (
            <Link
              key={path}
              href={query.href({ note: path, heading: "" })}
              className="entry"
              title={path}
              aria-current={path === chosen ? "true" : undefined}
              data-row
            >
              <b className="cut">{visible(title)}</b>
              <small className="clamp">{visible(plain(snippet))}</small>
            </Link>
          ))}
        </div>
      </aside>
      {chosen ? (
        <Note path={chosen} stamp={fresh} />
      ) : (
        <Empty icon={SearchX} title="No note matches" text="Try other words." />
      )}
    </>
  );
}

/** Without the marks that would clutter two lines of Markdown. */
function plain(snippet: string) {
  const unlinked = snippet.replace(/!?\[\[(?:[^\]|]*\|)?|\]\]/g, "");
  return unlinked.replace(/(?<=^|\s)(#+|>|-)(?=\s)|[*`\\]/g, "").replaceAll("&lt;", "<");
}
