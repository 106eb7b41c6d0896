// Local storage belongs to one port, and so to one project. A cookie would go to every port.
const KEY = "session";

export const session = {
  get: () => localStorage.getItem(KEY) ?? "",
  set: (token: string) => localStorage.setItem(KEY, token),
};

/** The one-time code from `acc open`, which this takes out of the address. */
export function takeCode(): string | null {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", location.pathname + location.search);
  return code;
}
