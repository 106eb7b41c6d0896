/** Signs in, follows the engine's state, and finds the engine again whenever it has gone. */

import { useEffect, useEffectEvent } from "react";
import { api, Refusal, reply } from "./api";
import { mirror } from "./mirror";
import type { About } from "./schema";
import { session, takeCode } from "./session";
import { createStore } from "./store";

const RETRY = 1000;
const HEARTBEAT = 10_000;

export const link = createStore<"connecting" | "online" | "offline" | "signed_out">("connecting");
export const about = createStore<About | null>(null);
export const signInProblem = createStore("");

export async function stayConnected() {
  for (;;) {
    try {
      await signIn();
      await follow();
      link.set("offline");
    } catch (error) {
      link.set(Refusal.of(error).code === "bad_token" ? "signed_out" : "offline");
    }
    await new Promise((wake) => setTimeout(wake, RETRY));
  }
}

async function signIn() {
  const code = takeCode();
  if (!code) return;
  try {
    session.set((await reply(api.POST("/api/sessions", { body: { code } }))).token);
  } catch (error) {
    // An old link does no harm to a browser that is signed in.
    signInProblem.set(Refusal.of(error).message);
  }
}

async function follow() {
  // A refused socket does not say why, so this asks first.
  const engine = await askAbout();
  if (engine.build !== (about.get() ?? engine).build) location.reload();
  about.set(engine);
  const socket = open(mirror.seq() === null ? "/socket" : `/socket?since=${mirror.seq()}`);
  socket.onopen = () => link.set("online");
  socket.onmessage = (message) => mirror.store(JSON.parse(message.data));
  let heartbeat = 0;
  await new Promise((gone) => {
    socket.onclose = gone;
    // An engine that hangs closes no socket.
    heartbeat = setInterval(() => document.hidden || askAbout().catch(gone), HEARTBEAT);
  });
  clearInterval(heartbeat);
  socket.close();
}

const askAbout = () => reply(api.GET("/api/about", { signal: AbortSignal.timeout(HEARTBEAT / 2) }));

function open(path: string) {
  return new WebSocket(`ws://${location.host}/api${path}`, ["acc", session.get()]);
}

type Listener<Message> = { opened?(): void; heard(message: Message): void; ended?(): void };

/** Listens to a socket for as long as the engine is there, and again when it is back. */
export function useSocket<Message>(path: string | null, listener: Listener<Message>) {
  const online = link.use() === "online";
  const latest = useEffectEvent(() => listener);
  useEffect(() => {
    if (!online || !path) return;
    let socket: WebSocket;
    let retry = 0;
    const listen = () => {
      socket = open(path);
      socket.onopen = () => latest().opened?.();
      socket.onmessage = (message) => latest().heard(JSON.parse(message.data));
      socket.onclose = ({ code }) => {
        if (code === 1000) latest().ended?.();
        else retry = setTimeout(listen, RETRY);
      };
    };
    listen();
    return () => {
      clearTimeout(retry);
      socket.onclose = null;
      socket.close();
    };
  }, [online, path]);
}
