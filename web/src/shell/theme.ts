import { createStore } from "../engine/store";

const KEY = "theme";
export const THEMES = { "": "As the system", light: "Light", dark: "Dark" };
export type Theme = keyof typeof THEMES;

export const theme = createStore<Theme>("");

export function setTheme(name: Theme) {
  document.documentElement.dataset.theme = name;
  localStorage.setItem(KEY, name);
  theme.set(name);
}

setTheme((localStorage.getItem(KEY) ?? "") as Theme);
