// Correct the rows that a classifier marked for review, and train on the corrections.
import { get, path, post, remove, request } from "./api.js";
import { address, button, el, field, fill, link, note, redraw, row, save, section, select, shown, table } from "./dom.js";
import { servedModels } from "./models.js";
import { t, term } from "./words.js";

const LIKELIEST = 3;

/** Controls that give a record its category: one click for those of its `ranking`, and a field for any other. */
export function corrector(model, { title, body, ranking = [] }, onSaved) {
  const typed = el("input", { ariaLabel: t("Right category"), size: 12 });
  const labels = el("datalist", { id: "labels" }, model.labels.map((label) => el("option", { value: label })));
  typed.setAttribute("list", "labels");
  if (model.multi_label) typed.placeholder = t("several: a | b");
  const keep = async (category) => {
    await post(path("models", model.model, "review"), { records: [{ title, body, category }] });
    if (onSaved) onSaved();
    else fill(view, el("span.done", {}, t("Saved as {0}.", category.join(" · "))), link(t("Review"), "review", model.model));
  };
  const known = (name) => model.labels.find((label) => String(label) === name) ?? name;
  const names = () => (model.multi_label ? typed.value.split("|") : [typed.value]).map((name) => known(name.trim()));
  const quick = ({ category, score }) => button([String(category), " ", el("small.soft", {}, shown(score))], () => keep([category]));
  const view = row(ranking.slice(0, LIKELIEST).map(quick), typed, onSaved ? null : labels, button(t("Save"), () => keep(names())));
  return view;
}

/** As the live version was trained, if its job is still there; otherwise the user gives the table. */
async function trainAgain(model) {
  const { job } = model.versions.find(({ live }) => live);
  const earlier = job && (await get(path("jobs", job)).catch(() => null));
  if (!earlier) return void (location.hash = address("train", model.model));
  const name = t("{0} with corrections", model.model);
  const started = await post(path("jobs"), { task: model.task, name, corrections: model.model, like: job });
  location.hash = address("jobs", started.id);
}

export async function reviewPage(name, which) {
  const models = (await servedModels()).filter(({ task }) => task === "classify").map(({ model }) => model);
  if (!models.length) return [el("h1", {}, t("Review")), section(null, note(t("No classifier is served yet.")))];
  name ??= models[0];
  const isCorrected = which === "corrected";
  const [model, found] = await Promise.all([get(path("models", name)), get(`${path("models", name, "review")}?corrected=${isCorrected}`)]);
  const line = (record) => {
    const text = [el("strong", {}, record.title), el("div.soft", {}, record.body.length > 240 ? `${record.body.slice(0, 240)}…` : record.body)];
    const discard = button(t("Discard"), () => remove(path("models", name, "review", record.id)).then(redraw), "danger");
    return [text, [record.category && el("span.done", {}, record.category.join(" · ")), corrector(model, record, redraw)], discard];
  };
  const download = async () => save(await (await request("GET", path("models", name, "corrections"))).blob(), "corrections.csv");
  const going = (...parts) => ({ onchange: ({ target }) => (location.hash = address("review", ...parts, target.value)) });
  const kinds = [["waiting", t("Waiting ({0})", found.waiting)], ["corrected", t("Corrected ({0})", found.corrected)]];
  return [
    el("h1", {}, t("Review")),
    section(
      null,
      row(
        field(t("Model"), select(models, name, going())),
        field(t("Rows"), select(kinds, which, going(name))),
        found.corrected > 0 && [button(t("Train on the corrections"), () => trainAgain(model), "primary"), button(t("Download"), download)],
      ),
      el("datalist", { id: "labels" }, model.labels.map((label) => el("option", { value: label }))),
      found.rows.length
        ? table([t("Article"), term("category"), ""], found.rows.map(line))
        : note(t("Rows come here when an app asks with min_precision, and the model is not sure enough.")),
    ),
  ];
}
