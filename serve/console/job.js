// One job: its curves and log as they grow, then its report, and publishing.
import { get, path, post, remove, request } from "./api.js";
import { lineChart } from "./charts.js";
import { Curves } from "./curves.js";
import { address, button, confirmed, el, field, fill, form, frame, link, note, problem, redraw, repeat, row, save, section, select, shown, table } from "./dom.js";
import { isOver, progress, status } from "./jobs.js";
import { servedModels } from "./models.js";
import { playground } from "./playground.js";
import { t, term } from "./words.js";

export const figures = (scores) => Object.keys(scores ?? {}).filter((name) => typeof scores[name] === "number");

/** The charts of the chosen stage; by default of the latest that has dev scores, or of the one that runs. */
function chartsOf(curves) {
  const view = el("div");
  let chosen;
  const draw = (isRunning) => {
    const stages = [...curves.stages.keys()];
    if (!stages.length) return fill(view, note(isRunning ? t("The curves appear once training begins.") : t("There are no curves.")));
    const scored = stages.findLast((each) => curves.line(each, "dev_loss").length || curves.scores(each).length);
    const stage = chosen ?? ((!isRunning && scored) || stages.at(-1));
    const losses = [[t("training"), curves.line(stage, "loss")], [t("dev"), curves.line(stage, "dev_loss")]];
    const scores = curves.scores(stage).map((name) => lineChart(term(name.slice(4)), t("step"), [[t("dev"), curves.line(stage, name)]]));
    const onchange = ({ target }) => {
      chosen = target.value;
      draw(isRunning);
    };
    const charts = el("div.charts", {}, lineChart(t("loss"), t("step"), losses), scores);
    fill(view, stages.length > 1 && field(t("Stage"), select(stages, stage, { onchange })), charts);
  };
  return { view, draw };
}

function comparisonTable({ metric, rows, live_version, live, new: own }) {
  const header = [t("On {0} held-back rows", rows), t("This model"), t("Live version {0}", live_version)];
  return metric && table(header, [[term(metric), own.toFixed(4), live.toFixed(4)]]);
}

async function publishing(job) {
  const own = (await servedModels()).filter(({ task }) => task === job.task);
  const before = own.find(({ versions }) => versions.some((each) => each.job === job.id));
  const name = el("input", { required: true, value: before?.model ?? job.request.corrections ?? "" });
  const version = el("input", { placeholder: `job-${job.id}` });
  const outcome = el("div", { ariaLive: "polite" });
  name.setAttribute("list", "served");
  const publish = async (force = false) => {
    fill(outcome);
    try {
      const body = { model: name.value.trim(), version: version.value.trim() || null, force };
      const done = await post(path("jobs", job.id, "publish"), body);
      const told = el("p.done", {}, t("{0} is live, as version {1}.", done.model, done.version), " ", link(t("Try it"), "try", done.model));
      fill(outcome, told, done.comparison && comparisonTable(done.comparison));
    } catch (error) {
      const { comparison } = error.details ?? {};
      if (!comparison) throw error;
      const question = comparison.verdict === "worse" ? t("The live version is better") : t("The two cannot be compared");
      const reasons = [comparisonTable(comparison), comparison.note && note(comparison.note)];
      if (await confirmed(t("Replace it anyway"), el("h2", {}, question), reasons)) await publish(true);
    }
  };
  const names = el("datalist", { id: "served" }, own.map(({ model }) => el("option", { value: model })));
  const fields = row(field(t("The name that apps call"), name), field(t("Version"), version), names);
  return section(t("Publish"), form(t("Publish"), publish, fields), outcome);
}

async function download(job) {
  const fetched = (query) => request("GET", path("jobs", job.id, "checkpoint") + query);
  const answer = await fetched("").catch(async (error) => {
    if (!error.details?.holds_user_data) throw error;
    const question = el("p", {}, t("This model holds titles or records from its training data."));
    return (await confirmed(t("Download anyway"), question)) && fetched("?with_user_data=true");
  });
  if (answer) save(await answer.blob(), `job-${job.id}.zip`);
}

function actions(job) {
  const call = (action) => () => post(path("jobs", job.id, action)).then(redraw);
  const drop = async () => {
    if (!(await confirmed(t("Delete"), el("p", {}, t("Delete this job? What was published from it stays."))))) return;
    await remove(path("jobs", job.id));
    location.hash = address("jobs");
  };
  if (!isOver(job)) return row(button(t("Cancel"), call("cancel"), "danger"));
  const isDone = job.status === "succeeded";
  const next = isDone ? button(t("Download"), () => download(job)) : button(t("Resume"), call("resume"), "primary");
  return row(next, button(t("Delete"), drop, "danger"));
}

function results({ scores }) {
  const rows = figures(scores).map((name) => [term(name), shown(scores[name]), shown(scores.baseline[name])]);
  const header = ["", t("This model"), `${t("Baseline")} (${scores.baseline?.name})`];
  return section(t("Scores"), rows.length ? table(header, rows) : note(t("The model has no score. The log says why.")));
}

export async function jobPage(id) {
  let job = await get(path("jobs", id));
  let offset = 0;
  const [curves, state, log] = [new Curves(id), el("span"), el("pre")];
  const charts = chartsOf(curves);

  async function catchUp() {
    fill(state, status(job), " ", el("small.soft", {}, progress(job)));
    // Drawing anew would close the list of stages under the user's hand.
    const isNew = (await curves.catchUp()) || !charts.view.hasChildNodes();
    if (isNew && !charts.view.contains(document.activeElement)) charts.draw(!isOver(job));
    for (let page; (page = await get(`${path("jobs", id, "log")}?offset=${offset}`)).offset > offset; offset = page.offset) {
      log.append(page.text);
      log.scrollTop = log.scrollHeight;
    }
  }

  await catchUp();
  if (!isOver(job)) {
    repeat(state, async () => {
      job = await get(path("jobs", id));
      await (isOver(job) ? state.isConnected && redraw() : catchUp());
      return !isOver(job);
    });
  }
  const isDone = job.status === "succeeded";
  const report = isDone && figures(job.scores).length > 0 && (await (await request("GET", path("jobs", id, "report"))).text());
  return [
    el("h1", {}, `${t("Job {0}", job.id)}: ${job.name} `, state),
    job.reason && problem(job.reason),
    actions(job),
    isDone && el("div.columns", {}, results(job), await publishing(job)),
    isDone && playground(await get(path("jobs", id, "model")), path("jobs", id, "predict"), el("h2", {}, t("Try it"))),
    section(t("Learning curves"), charts.view),
    report && section(t("Evaluation report"), frame(t("Evaluation report"), report)),
    section(t("Log"), log),
  ];
}
