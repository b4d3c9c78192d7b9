// The served models, and one model with its versions and its card.
import { get, path, post, remove, session } from "./api.js";
import { address, badge, button, confirmed, el, frame, link, note, redraw, row, section, table, time } from "./dom.js";
import { t, taskName } from "./words.js";

const CARD_STYLE = `<style>body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; margin: 0 } h1 { font-size: 1.2rem }
  h2 { font-size: 1rem } table { border-collapse: collapse } pre { background: #f5f7fa; padding: .5rem }
  td, th { text-align: left; padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid #e6eaef; min-width: 4em }</style>`;

export const servedModels = async () => (await get(path("models"))).models;
export const noModels = () =>
  section(null, note(t("No model is served yet.")), session.trains && session.isAdmin && link(t("Train one"), "train"));

export async function modelsPage() {
  const models = await servedModels();
  const rows = models.map(({ model, task, version, versions }) => [
    link(model, "models", model),
    taskName(task),
    version,
    versions.length,
    link(t("Try it"), "try", model),
  ]);
  const header = [t("Name"), t("Task"), t("Live version"), t("Versions"), ""];
  return [el("h1", {}, t("Models")), models.length ? section(null, table(header, rows)) : noModels()];
}

function versionRow(name, { version, added, job, live }) {
  const makeLive = () => post(path("models", name, "live"), { version }).then(redraw);
  const drop = async () => {
    if (!(await confirmed(t("Delete"), el("p", {}, t("Delete version {0}? This cannot be undone.", version))))) return;
    await remove(path("models", name, "versions", version));
    location.hash = address("models", name);
    redraw();
  };
  const actions = session.isAdmin && row(button(t("Make live"), makeLive), button(t("Delete"), drop, "danger"));
  const origin = job && session.trains && session.isAdmin && link(t("Job {0}", job), "jobs", job);
  return [link(version, "models", name, version), time(added), origin, live ? badge("live", t("live")) : actions];
}

export async function modelPage(name, version) {
  const model = await get(version ? path("models", name, "versions", version) : path("models", name));
  const rollBack = () => post(path("models", name, "rollback")).then(redraw);
  const drop = async () => {
    const question = t("Delete {0} with all of its versions and corrections? Apps that call it will fail.", name);
    if (!(await confirmed(t("Delete"), el("p", {}, question)))) return;
    await remove(path("models", name));
    location.hash = address("models");
  };
  const call = [
    `POST ${new URL(path("models", name, "predict"), location.href)}`,
    JSON.stringify({ records: model.example.slice(0, model.task === "forecast" ? 3 : 1) }),
  ];
  return [
    el("h1", {}, name, " ", badge("task", taskName(model.task))),
    section(
      t("Versions"),
      table([t("Version"), t("Added"), t("Trained by"), ""], model.versions.map((each) => versionRow(name, each)).reverse()),
      row(
        button(t("Try it"), () => (location.hash = address("try", name, model.version)), "primary"),
        session.isAdmin && [button(t("Roll back"), rollBack), button(t("Delete model"), drop, "danger")],
      ),
    ),
    section(t("Call it from an app"), el("pre", {}, call.join("\n"))),
    section(t("Model card of {0}", model.version), frame(t("Model card"), CARD_STYLE + model.card)),
  ];
}
