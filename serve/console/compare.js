// Jobs side by side: what differed, their scores, and their curves.
import { get, path } from "./api.js";
import { lineChart } from "./charts.js";
import { Curves } from "./curves.js";
import { el, link, note, section, shown, table } from "./dom.js";
import { figures } from "./job.js";
import { status } from "./jobs.js";
import { t, taskName, term } from "./words.js";

const MOST_CHARTS = 8;
const distinct = (values) => [...new Set(values)];

export async function comparePage(...ids) {
  const [{ tasks }, ...jobs] = await Promise.all([get(path("tasks")), ...ids.map((id) => get(path("jobs", id)))]);
  const curves = jobs.map(({ id }) => new Curves(id));
  await Promise.all(curves.map((each) => each.catchUp()));

  const isSame = (read) => distinct(jobs.map((job) => JSON.stringify(read(job)))).length === 1;
  const sameRows = isSame(({ task, request }) => [task, request.test ?? [request.data, request.hold_back], request.columns]);
  const directions = tasks.find(({ task }) => task === jobs[0].task).metrics;
  const scoreRow = (name) => {
    const values = jobs.map(({ scores }) => scores?.[name]);
    const best = Math.max(...values.filter(Number.isFinite).map((value) => value * directions[name]));
    const isBest = (value) => sameRows && value * directions[name] === best;
    return [term(name), ...values.map((value) => el(isBest(value) ? "span.best" : "span", {}, shown(value)))];
  };
  const settingRow = (name) => [name, ...jobs.map(({ request }) => shown(request.settings[name] ?? t("default")))];
  const seconds = ({ started, finished }) => (started && finished ? Math.round(finished - started) : "");
  const rows = [
    [t("Status"), ...jobs.map(status)],
    [t("Task"), ...jobs.map(({ task }) => taskName(task))],
    ...distinct(jobs.flatMap(({ request }) => Object.keys(request.settings))).map(settingRow),
    [t("Seconds"), ...jobs.map(seconds)],
    ...distinct(jobs.flatMap(({ scores }) => figures(scores))).map(scoreRow),
  ];
  const stages = distinct(curves.flatMap((each) => [...each.stages.keys()]));
  const charts = stages.flatMap((stage) =>
    ["loss", "dev_loss", ...distinct(curves.flatMap((each) => each.scores(stage)))].map((name) => {
      const title = `${stage}: ${name === "loss" ? t("loss") : `${t("dev")} ${term(name.slice(4))}`}`;
      return lineChart(title, t("step"), curves.map((each) => [t("Job {0}", each.job), each.line(stage, name)]));
    }),
  );
  const header = ["", ...jobs.map(({ id, name }) => link(`${id}: ${name}`, "jobs", id))];
  return [
    el("h1", {}, t("Compare side by side")),
    section(null, table(header, rows), !sameRows && note(t("These jobs may have been scored on different rows."))),
    section(t("Learning curves"), el("div.charts", {}, charts.filter(Boolean).slice(-MOST_CHARTS))),
  ];
}
