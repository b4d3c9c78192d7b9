// The console in English and Chinese. Messages from the server, cards and reports are in English.
import { CHINESE, TERMS } from "./chinese.js";

export const language = () => localStorage.language ?? (navigator.language.startsWith("zh") ? "zh" : "en");

/** A sentence, with {0} and {1} filled in. */
export function t(english, ...values) {
  return ((language() === "zh" && CHINESE[english]) || english).replace(/\{(\d)\}/g, (_, at) => values[at]);
}

/** A name from the server, such as a task's, a role's or a metric's. */
export const term = (name) => (language() === "zh" && Object.hasOwn(TERMS, name) ? TERMS[name] : name.replaceAll("_", " "));

/** A series has a value too. */
export const taskName = (name) => term(name === "value" ? "news_value" : name);
