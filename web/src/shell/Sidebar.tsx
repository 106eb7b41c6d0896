import { Keyboard, Monitor, Moon, OctagonX, Play, Search, Sun } from "lucide-react";
import { useEffect } from "react";
import { Link, useLocation } from "wouter";
import { isLive } from "../consoles/Consoles";
import { about } from "../engine/connection";
import { useProject, useWhere } from "../engine/mirror";
import { useWaiting } from "../inbox/Waiting";
import { Button } from "../ui/Button";
import { MOD } from "../ui/keys";
import logo from "./logo.svg";
import { showPalette } from "./Palette";
import { PLACES } from "./places";
import { showShortcuts } from "./Shortcuts";
import { release, stopAll } from "./stopAll";
import { setTheme, THEMES, theme } from "./theme";

const NEXT_THEME = { "": ["light", Monitor], light: ["dark", Sun], dark: ["", Moon] } as const;

export function Sidebar() {
  const [path] = useLocation();
  const name = about.use()?.name;
  const stopped = useProject().kill_switch;
  const waiting = useWaiting().length;
  const counts: Record<string, number> = {
    Inbox: waiting,
    Consoles: useWhere("runs", isLive).length,
  };
  const here = PLACES.find(({ href }) => href === `/${path.split("/")[1]}`);
  const chosen = theme.use();
  const [nextTheme, themeIcon] = NEXT_THEME[chosen];
  useEffect(() => {
    const page = path.startsWith("/issues/") ? path.split("/")[2] : here?.label;
    document.title = `${waiting ? `(${waiting}) ` : ""}${page ?? "Not found"} · ${name}`;
  }, [waiting, path, here, name]);

  return (
    <nav className="sidebar" aria-label="Main">
      <div className="project">
        <img src={logo} alt="One Connect" width={20} height={20} />
        <b className="cut wide-only">{name}</b>
      </div>
      <button type="button" className="place" title="Search or command" onClick={showPalette}>
        <Search aria-hidden />
        <span className="grow wide-only">Search</span>
        <kbd className="wide-only" aria-hidden>
          {MOD} K
        </kbd>
      </button>
      {PLACES.map((place) => (
        <Link
          key={place.href}
          href={place.href}
          className="place"
          title={place.label}
          aria-current={place === here ? "page" : undefined}
        >
          <place.icon aria-hidden />
          <span className="grow wide-only">{place.label}</span>
          {!!counts[place.label] && (
            <span className={place.label === "Inbox" ? "tally-dot urgent" : "tally-dot"}>
              {counts[place.label]}
            </span>
          )}
        </Link>
      ))}
      <div className="sidebar-end">
        <Button
          className={stopped ? "stop-all" : "stop-all bad"}
          icon={stopped ? Play : OctagonX}
          label={stopped ? "Release" : "Stop all"}
          onClick={stopped ? release : stopAll}
        >
          <span className="wide-only">{stopped ? "Release" : "Stop all"}</span>
        </Button>
        <Button
          tone="quiet"
          icon={themeIcon}
          label={`Theme: ${THEMES[chosen].toLowerCase()}`}
          onClick={() => setTheme(nextTheme)}
        />
        <Button tone="quiet" icon={Keyboard} label="Keyboard shortcuts" onClick={showShortcuts} />
      </div>
    </nav>
  );
}
