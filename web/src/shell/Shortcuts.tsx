import { Dialog, showDialog } from "../ui/dialogs";
import { MOD } from "../ui/keys";
import { PLACES } from "./places";

const GROUPS: Record<string, [keys: string, what: string][]> = {
  Anywhere: [
    [`${MOD} K`, "Search, or any command"],
    ["C", "New issue"],
    [`${MOD} .`, "Stop all"],
    ["J K", "Next or previous row"],
    ["/", "Search this list"],
  ],
  "Inbox and diffs": [
    ["A", "Approve, merge or answer"],
    ["⇧ A", "Always allow"],
    ["R", "Reject, with a reason"],
    ["D", "Go to the diff"],
    ["↵", "Comment on a line"],
    ["S", "Send the comments"],
  ],
  "Canvas and issues": [
    ["Space", "Pick an issue up, and drop it"],
    ["← → ↑ ↓", "Choose its agent and place"],
    ["A", "Assign this issue"],
    ["E", "Edit this issue"],
    ["X", "Select it, in the list"],
  ],
  "Go to": PLACES.map(({ key, label }) => [`G ${key.toUpperCase()}`, label]),
};

export const showShortcuts = () =>
  showDialog(
    <Dialog light label="Keyboard shortcuts" className="wide">
      <div className="shortcuts" tabIndex={-1} data-autofocus>
        {Object.entries(GROUPS).map(([title, shortcuts]) => (
          <section key={title}>
            <h2>{title}</h2>
            {shortcuts.map(([keys, what]) => (
              <p key={what} className="cluster">
                <span className="grow muted">{what}</span>
                {keys.split(" ").map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </p>
            ))}
          </section>
        ))}
      </div>
    </Dialog>,
  );
