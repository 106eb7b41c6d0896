import { X } from "lucide-react";
import { Link } from "wouter";
import { Refusal } from "../engine/api";
import { createStore } from "../engine/store";
import { Words } from "./Text";

type Toast = { id: number; text: string; href?: string; bad?: boolean };

const toasts = createStore<Toast[]>([]);
let made = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((each) => each.id !== id));

export function toast(text: string, more: Pick<Toast, "href" | "bad"> = {}) {
  const id = ++made;
  toasts.set([...toasts.get().slice(-2), { id, text, ...more }]);
  setTimeout(() => dismiss(id), more.bad ? 15000 : 4000);
}

/** Does it, and tells the owner if the engine says no. */
export async function attempt(act: () => unknown) {
  try {
    await act();
  } catch (error) {
    const refusal = Refusal.of(error);
    toast(`${refusal.message} ${refusal.remedy}`, { bad: true });
  }
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {toasts.use().map(({ id, text, href, bad }) => (
        <div key={id} className={`toast ${bad ? "refused" : ""}`}>
          <Words text={text} />
          {href && <Link href={href}>Show</Link>}
          <button type="button" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X aria-hidden />
          </button>
        </div>
      ))}
    </div>
  );
}
