import { useEffect } from "react";
import { useAnswer } from "../engine/answers";
import { useVersion } from "../engine/mirror";

/** A container's health and its log change no record. */
const LOOK_EVERY = 3000;

export function useWatched<T>(subject: string, ask: () => Promise<{ data?: T }>) {
  const answer = useAnswer(subject, ask, useVersion("stacks", "projects", "alerts"));
  const { refresh } = answer;
  useEffect(() => {
    const timer = setInterval(() => document.hidden || refresh(), LOOK_EVERY);
    return () => clearInterval(timer);
  }, [refresh]);
  return answer;
}
