// The frame of the console, and which page an address shows.
import { get, path, session } from "./api.js";
import { briefPage } from "./brief.js";
import { comparePage } from "./compare.js";
import { button, el, field, fill, form, link, problem, redraw, section } from "./dom.js";
import { jobPage } from "./job.js";
import { jobsPage } from "./jobs.js";
import { modelPage, modelsPage } from "./models.js";
import { playgroundPage } from "./playground.js";
import { reviewPage } from "./review.js";
import { trainPage } from "./train.js";
import { language, t } from "./words.js";

const PAGES = {
  models: (...parts) => (parts.length ? modelPage(...parts) : modelsPage()),
  try: playgroundPage,
  brief: briefPage,
  train: trainPage,
  jobs: (id) => (id ? jobPage(id) : jobsPage()),
  compare: comparePage,
  review: reviewPage,
};
let drawn = 0;

function drawHeader(page) {
  const training = session.trains && session.isAdmin;
  const tabs = { models: t("Models"), try: t("Playground"), brief: t("Brief") };
  if (training) Object.assign(tabs, { train: t("Train"), jobs: t("Jobs"), review: t("Review") });
  const links = Object.entries(tabs).map(([name, text]) => {
    return Object.assign(link(text, name), { ariaCurrent: name === page ? "page" : null });
  });
  const switchLanguage = () => {
    localStorage.language = language() === "zh" ? "en" : "zh";
    redraw();
  };
  const signOut = () => {
    sessionStorage.removeItem("token");
    redraw();
  };
  fill(
    document.querySelector("header"),
    [el("strong", {}, "newszoo"), links, el("span.gap")],
    sessionStorage.token && el("button", { onclick: signOut }, t("Sign out")),
    el("button", { onclick: switchLanguage }, language() === "zh" ? "English" : "中文"),
  );
}

function signIn() {
  const token = el("input.long", { type: "password", required: true, pattern: " *[!-~]+ *" });
  const wasRefused = Boolean(sessionStorage.token);
  sessionStorage.removeItem("token");
  const send = () => {
    sessionStorage.token = token.value.trim();
    redraw();
  };
  const refused = wasRefused && problem(t("The server did not accept that token."));
  return section(t("This server needs a token"), form(t("Sign in"), send, field(t("Token"), token)), refused);
}

async function draw() {
  const turn = ++drawn;
  let [page, ...parts] = location.hash.split("/").slice(1);
  let view;
  page = Object.hasOwn(PAGES, page) ? page : "models";
  document.documentElement.lang = language() === "zh" ? "zh-CN" : "en";
  try {
    const about = await get(path("server"));
    Object.assign(session, { trains: about.trains, isAdmin: about.access === "admin" });
    view = await PAGES[page](...parts.filter(Boolean).map(decodeURIComponent));
  } catch (error) {
    if (error.status === 401) session.isAdmin = false;
    view = error.status === 401 ? signIn() : [problem(error.message), button(t("Try again"), redraw)];
  }
  if (turn !== drawn) return;
  drawHeader(page === "compare" ? "jobs" : page);
  fill(document.querySelector("main"), view);
}

addEventListener("hashchange", draw);
draw();
