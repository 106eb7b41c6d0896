"""What differs between Linux and macOS: the desktop, notifications, and staying awake."""

import html
import os
import sys

NAME = "One Connect"
REASON = "Agents are at work"

# The words come as arguments, so they are never read as AppleScript.
_SCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def has_desktop() -> bool:
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def notification(title: str, body: str, *, critical: bool) -> list[str]:
    if sys.platform == "darwin":
        return [
            "osascript",
            *(word for line in _SCRIPT for word in ("-e", line)),
            "--",
            title,
            body,
        ]
    # notify-send expands backslashes in the body, and the desktop reads it as markup.
    text = html.escape(body, quote=False).replace("\\", "\\\\")
    urgency = "critical" if critical else "normal"
    return ["notify-send", f"--app-name={NAME}", f"--urgency={urgency}", "--", title, text]


def inhibitors() -> list[list[str]]:
    """Each ends by itself with this process: `cat` does when its input closes."""
    if sys.platform == "darwin":
        return [["caffeinate", "-i", "-w", str(os.getpid())]]
    # Any user may block `idle`. Blocking `sleep` needs a seat, and refuses a deliberate suspend.
    commands = [["systemd-inhibit", "--what=idle", f"--who={NAME}", f"--why={REASON}", "cat"]]
    if "GNOME" in os.environ.get("XDG_CURRENT_DESKTOP", "").split(":"):
        # It has an idle timer of its own.
        options = ["--inhibit", "suspend", "--app-id", NAME, "--reason", REASON]
        commands.append(["gnome-session-inhibit", *options, "cat"])
    return commands
