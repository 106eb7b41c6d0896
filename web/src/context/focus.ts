import { createStore } from "../engine/store";

const returns = createStore(0);
addEventListener("focus", () => returns.set(returns.get() + 1));

/** Counts the owner's returns to this window. They may have edited a file in another. */
export const useReturns = returns.use;
