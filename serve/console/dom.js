// The parts that pages are made of. Every string becomes a text node, so users' text is never read as markup.
import { t } from "./words.js";

const nodes = (children) => children.flat(Infinity).filter((each) => each || each === 0);

/** `name` is a tag with any classes, such as "p.soft". */
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...nodes(children));
export const section = (heading, ...children) => el("section", {}, heading && el("h2", {}, heading), children);
export const row = (...children) => el("div.row", {}, children);
export const note = (...children) => el("p.soft", {}, children);
export const problem = (text) => el("p.problem", { role: "alert" }, text);
export const badge = (kind, text) => el(`span.badge.${kind}`, {}, text);
export const address = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;
export const link = (text, ...parts) => el("a", { href: address(...parts) }, text);
export const time = (seconds) => new Date(seconds * 1000).toLocaleString(document.documentElement.lang);

export function field(name, control) {
  control.ariaLabel = name;
  return el("label", {}, el("span", {}, name), control);
}

export function shown(value) {
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : value.toFixed(3);
  return value && typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
}

/** Each choice is a value, or a value and its text. */
export function select(choices, chosen, properties = {}) {
  const options = choices.map((each) => (Array.isArray(each) ? each : [each, each]));
  const option = ([value, text]) => el("option", { value, selected: String(value) === String(chosen) }, text);
  return el("select", properties, options.map(option));
}

export function table(header, rows) {
  const line = (tag, cells) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
  const body = el("tbody", {}, rows.map((cells) => line("td", cells)));
  return el("div.wide", {}, el("table", {}, el("thead", {}, line("th", header)), body));
}

/** Run `work`, and show what goes wrong in the section of `control`. */
export async function attempt(control, work) {
  const place = control.closest("section, main");
  place.querySelector(":scope > .problem.passing")?.remove();
  control.disabled = true;
  try {
    await work();
  } catch (error) {
    const message = problem(error.message);
    message.classList.add("passing");
    (place.isConnected ? place : document.querySelector("main")).append(message);
  } finally {
    control.disabled = false;
  }
}

export function button(text, work, kind = "plain") {
  const control = el(`button.${kind}`, { type: "button", onclick: () => attempt(control, work) }, text);
  return control;
}

/** Enter in one of its fields presses its button. */
export function form(text, work, ...fields) {
  const control = el("button.primary", {}, text);
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(control, work);
  };
  return el("form", { onsubmit }, fields, row(control));
}

export function confirmed(yes, ...question) {
  return new Promise((resolve) => {
    const answer = (text, kind, value) => el(`button.${kind}`, { onclick: () => dialog.close(value) }, text);
    const dialog = el("dialog", {}, question, row(answer(t("Go back"), "plain", ""), answer(yes, "danger", "yes")));
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** HTML that the server wrote, where no script can run. */
export function frame(title, html) {
  const element = el("iframe", { title });
  element.setAttribute("sandbox", "");
  element.srcdoc = html;
  return element;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Call `work` each second, until it returns false or `view` has left the page. */
export function repeat(view, work) {
  const again = async () => {
    if (!view.isConnected) return;
    // The server may be restarting.
    if ((await work().catch(() => true)) !== false) setTimeout(again, 1000);
  };
  setTimeout(again, 1000);
}

export const redraw = () => dispatchEvent(new Event("hashchange"));
