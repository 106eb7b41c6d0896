import { Fragment, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { Refusal } from "../engine/api";
import { createStore } from "../engine/store";
import { Button } from "./Button";
import { Field } from "./Field";
import { MOD, submitOnModEnter } from "./keys";
import { Refused } from "./Notice";
import { Words } from "./Text";

const stack = createStore<{ id: number; dialog: ReactNode }[]>([]);
let made = 0;

/** In place of the one that is open, or `over` it. */
export function showDialog(dialog: ReactNode, over = false) {
  stack.set([...stack.get().slice(0, over ? undefined : -1), { id: ++made, dialog }]);
}

export const closeDialog = () => stack.set(stack.get().slice(0, -1));

export function Dialogs() {
  return stack.use().map(({ id, dialog }) => <Fragment key={id}>{dialog}</Fragment>);
}

type DialogProps = { label: string; className?: string; light?: boolean; children: ReactNode };

/** A `light` one holds nothing that could be lost, so a click outside closes it. */
export function Dialog({ label, className, light, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const [typed, setTyped] = useState<"" | "unsaved" | "warned">("");
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => dialog?.close();
  }, []);
  function cancel(event: React.SyntheticEvent) {
    // A file picker that is dismissed says so too.
    if (event.target !== element.current) return;
    if (typed !== "unsaved" || !event.cancelable) return closeDialog();
    event.preventDefault();
    setTyped("warned");
  }
  return (
    <dialog
      ref={element}
      aria-label={label}
      className={className}
      onInput={() => light || setTyped("unsaved")}
      onCancel={cancel}
      onPointerDown={({ target }) => light && target === element.current && closeDialog()}
    >
      {children}
      {typed === "warned" && (
        <p role="alert" className="discard warn">
          Press Esc again to discard what you typed.
        </p>
      )}
    </dialog>
  );
}

/** A form's fields by name. `via` is the button that sent it. */
export type Values = (name: string) => string;

type FormProps = {
  title: string;
  confirm: string;
  danger?: boolean;
  wide?: boolean;
  /** More buttons. One of type `submit` is told apart by its `value`. */
  extra?: ReactNode;
  onSubmit(values: Values): unknown;
  children: ReactNode;
};

/** It stays open, with all that was typed, if the engine refuses. */
export function FormDialog({ title, confirm, danger, wide, extra, onSubmit, children }: FormProps) {
  const [refusal, setRefusal] = useState<Refusal>();
  const [busy, setBusy] = useState(false);
  const id = useId();
  async function submit(event: React.SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    if (busy) return;
    const [data, mine] = [new FormData(event.currentTarget, event.submitter), stack.get().at(-1)];
    setBusy(true);
    try {
      await onSubmit((name) => String(data.get(name) ?? ""));
      stack.set(stack.get().filter((each) => each !== mine));
    } catch (error) {
      setRefusal(Refusal.of(error));
    }
    setBusy(false);
  }
  return (
    <Dialog label={title} className={wide ? "wide" : ""}>
      <form onSubmit={submit} onKeyDown={submitOnModEnter} aria-labelledby={id}>
        <h2 id={id}>{title}</h2>
        <div className="body">{children}</div>
        <Refused refusal={refusal} />
        <footer>
          {/* First, since Enter presses a form's first button. It is shown last. */}
          <Button
            type="submit"
            tone={danger ? "danger" : "primary"}
            busy={busy}
            shortcut={`${MOD} ↵`}
          >
            {confirm}
          </Button>
          {extra}
          <Button tone="quiet" onClick={closeDialog} data-autofocus={danger || undefined}>
            Cancel
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

type Question = Pick<FormProps, "title" | "confirm" | "danger"> & {
  text?: string;
  /** The label of a box for the owner's words. */
  words?: string;
  required?: boolean;
  over?: boolean;
  act(words: string): unknown;
};

export function ask({ text, words, required, over, act, ...form }: Question) {
  showDialog(
    <FormDialog {...form} onSubmit={(values) => act(values("words"))}>
      {text && (
        <p>
          <Words text={text} />
        </p>
      )}
      {words && (
        <Field label={words}>
          <textarea name="words" rows={4} required={required} data-autofocus />
        </Field>
      )}
    </FormDialog>,
    over,
  );
}

/** Sends it, and if the engine wants a second confirmation, asks for that and sends it again. */
export async function confirming(confirm: string, send: (confirmed: boolean) => Promise<unknown>) {
  try {
    await send(false);
  } catch (error) {
    const refusal = Refusal.of(error);
    if (refusal.code !== "confirmation_needed") throw error;
    const text = refusal.message;
    ask({ title: "Are you sure?", text, confirm, danger: true, act: () => send(true) });
  }
}

/** A result to read. */
export function tell(title: string, content: ReactNode) {
  showDialog(
    <Dialog light label={title} className="wide">
      <form>
        <h2>{title}</h2>
        <div className="body">{content}</div>
        <footer>
          <Button tone="primary" onClick={closeDialog} data-autofocus>
            Done
          </Button>
        </footer>
      </form>
    </Dialog>,
  );
}
