import createClient from "openapi-fetch";
import type { paths } from "./schema";
import { session } from "./session";

/** The engine's no, with its cause and what to do. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    cause: string,
    readonly remedy = "",
  ) {
    super(cause);
  }

  static of(error: unknown): Refusal {
    return error instanceof Refusal ? error : new Refusal("bug", String(error), "Reload the page.");
  }
}

export const OFFLINE = new Refusal(
  "offline",
  "The engine is not answering.",
  "Start it with `acc up`.",
);

export const api = createClient<paths>();

api.use({
  onRequest: ({ request }) => void request.headers.set("Authorization", `Bearer ${session.get()}`),
  async onResponse({ response }) {
    if (response.ok) return;
    const { error } = await response.json();
    throw new Refusal(error.code, error.cause, error.remedy);
  },
  onError: () => OFFLINE,
});

/** A call's reply. A refusal has been thrown by then. */
export async function reply<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

export const ofIssue = (key: string) => ({ params: { path: { key } } });
export const byId = (id: string) => ({ params: { path: { id } } });

type Commands = {
  [Path in keyof paths as Path extends `/api/commands/${infer Name}`
    ? Name
    : never]: paths[Path] extends {
    post: { requestBody: { content: { "application/json": infer Body } } };
  }
    ? Body
    : never;
};

export async function command<Name extends keyof Commands>(name: Name, body: Commands[Name]) {
  await api.POST(`/api/commands/${name}` as "/api/commands/start", { body: body as never });
}
