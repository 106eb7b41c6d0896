import { type ReactNode, useSyncExternalStore } from "react";
import { Link, useSearchParams } from "wouter";
import { createStore } from "../engine/store";
import { moment, span, when } from "./format";

type PageProps = { title: ReactNode; tools?: ReactNode; bar?: ReactNode; children: ReactNode };

export function Page({ title, tools, bar, children }: PageProps) {
  return (
    <>
      <header className="page-head">
        <h1>{title}</h1>
        <div className="cluster">{tools}</div>
      </header>
      {bar && <div className="page-bar">{bar}</div>}
      <div className="page-body">{children}</div>
    </>
  );
}

/** A column that scrolls, by keyboard too. */
export function Scroll({ label, children }: { label: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <section className="scroll" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="section">
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

type Tab = { href: string; label: string; current: boolean };

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.href} href={tab.href} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

/** Filters live in the address, so that every view has a link. */
export function useQuery() {
  const [params, setParams] = useSearchParams();
  const changed = (changes: Record<string, string>) => {
    const all = Object.entries({ ...Object.fromEntries(params), ...changes });
    return new URLSearchParams(all.filter(([, value]) => value));
  };
  return {
    get: (name: string) => params.get(name) ?? "",
    set: (changes: Record<string, string>) => setParams(changed(changes), { replace: true }),
    href: (changes: Record<string, string>) => `${location.pathname}?${changed(changes)}`,
  };
}

export function When({ epoch }: { epoch: number }) {
  return <time title={moment(epoch)}>{when(epoch)}</time>;
}

const now = createStore(Date.now() / 1000);
setInterval(() => now.set(Date.now() / 1000), 1000);

/** How long something took, or has taken so far. */
export function Elapsed({ from, to }: { from: number; to?: number | null }) {
  const text = useSyncExternalStore(now.subscribe, () => span((to ?? now.get()) - from));
  return <time title={`Since ${moment(from)}`}>{text}</time>;
}
