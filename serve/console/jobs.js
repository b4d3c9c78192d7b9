// The list of jobs.
import { get, path } from "./api.js";
import { address, badge, button, el, fill, link, note, repeat, row, section, shown, table, time } from "./dom.js";
import { t, taskName, term } from "./words.js";

export const isOver = (job) => ["succeeded", "failed", "cancelled"].includes(job.status);
export const status = (job) => badge(job.status, term(job.status));
export const progress = ({ status, progress }) =>
  status === "running" && progress && [el("progress", { value: progress.step, max: progress.steps }), ` ${progress.stage}`];

export async function jobsPage() {
  const [list, ticked] = [el("div"), new Set()];
  let drawn;

  function line(job) {
    const onchange = ({ target }) => (target.checked ? ticked.add(job.id) : ticked.delete(job.id));
    const box = el("input", { type: "checkbox", ariaLabel: t("Job {0}", job.id), checked: ticked.has(job.id), onchange });
    const score = job.scores?.metric && `${term(job.scores.metric)} ${shown(job.scores[job.scores.metric])}`;
    const name = link(`${job.id}: ${job.name}`, "jobs", job.id);
    return [box, name, taskName(job.task), job.request.settings.preset, status(job), score || progress(job), time(job.added)];
  }

  async function update() {
    const { jobs } = await get(path("jobs"));
    if (drawn === (drawn = JSON.stringify(jobs))) return;
    const header = ["", t("Job"), t("Task"), t("Preset"), t("Status"), t("Result"), t("Added")];
    fill(list, jobs.length ? table(header, jobs.map(line)) : [note(t("There are no jobs yet.")), link(t("Train one"), "train")]);
  }

  function compare() {
    if (ticked.size < 2) throw new Error(t("Tick two jobs or more."));
    location.hash = address("compare", ...[...ticked].sort((one, other) => one - other));
  }

  await update();
  repeat(list, update);
  return [el("h1", {}, t("Jobs")), section(null, list, row(button(t("Compare side by side"), compare)))];
}
