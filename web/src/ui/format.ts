const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const whole = new Intl.NumberFormat("en");
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const hours = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const days = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const exactly = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const amount = compact.format;
export const number = whole.format;
export const money = dollars.format;
export const clock = (epoch: number) => hours.format(epoch * 1000);
export const day = (epoch: number) => days.format(epoch * 1000);
export const moment = (epoch: number) => exactly.format(epoch * 1000);
export const short = (sha: string) => sha.slice(0, 8);
export const count = (n: number, noun: string) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const bytes = (n: number) =>
  n < 1e6 ? `${Math.ceil(n / 1e3)} kB` : `${amount(n / 1e6)} MB`;

export function when(epoch: number) {
  const isToday = new Date(epoch * 1000).toDateString() === new Date().toDateString();
  return isToday ? clock(epoch) : `${day(epoch)}, ${clock(epoch)}`;
}

export function span(seconds: number) {
  const s = Math.max(0, Math.floor(seconds));
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m`;
  return s < 86400
    ? `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`
    : `${Math.floor(s / 86400)}d`;
}

/** `changes_requested` as "Changes requested". */
export const spoken = (name: string) => capital(name.replaceAll("_", " "));
export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** `agent:claude` as "claude". */
export function actorName(actor: string) {
  return actor.startsWith("human:") ? "you" : actor.slice(actor.indexOf(":") + 1);
}

export const lines = (text: string) => entries(text, /\r?\n/);
export const commaList = (text: string) => entries(text, /,/);

function entries(text: string, separator: RegExp) {
  return text
    .split(separator)
    .map((each) => each.trim())
    .filter(Boolean);
}

const UNSEEN = /[^\P{Cc}\t\n]|[\p{Cf}\p{Default_Ignorable_Code_Point}\u2028\u2029]/gu;
const IN_EMOJI = /^\p{Extended_Pictographic}\ufe0f?\u200d?$/u;

/** Whatever would hide or reorder text is written out, so that it reads as it runs. */
export function visible(text: string) {
  return text
    .replace(UNSEEN, (character, at) => {
      if ([1, 2, 3].some((back) => at >= back && IN_EMOJI.test(text.slice(at - back, at + 1))))
        return character;
      return character === "\r"
        ? "␍"
        : `‹U+${character.codePointAt(0)?.toString(16).toUpperCase()}›`;
    })
    .replace(/\s{8,}/g, (gap) => {
      const breaks = gap.split("\n").length - 1;
      if (breaks > 6) return `\n‹${breaks - 1} blank lines›\n`;
      return gap.length > 200 ? `‹${gap.length} spaces›${breaks ? "\n" : ""}` : gap;
    });
}

/** A terminal's output without its colours. */
export function uncoloured(text: string) {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
  return text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").replace(/\r\n?/g, "\n");
}

/** An agent's Markdown, for a line that has no room to draw it. */
export const unmarked = (text: string) => text.replace(/\*\*(\w[^*]*)\*\*/g, "$1");
