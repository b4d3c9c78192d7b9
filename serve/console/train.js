// Upload a table, say which column is which, and start a job.
import { get, path, post, remove, upload } from "./api.js";
import { address, attempt, button, confirmed, el, field, fill, form, note, problem, redraw, row, section, select, table } from "./dom.js";
import { t, taskName, term } from "./words.js";

// Beside the roles, a column can be left out, or for some tasks be an input.
const [LEFT_OUT, INPUT] = ["-", "+"];

/** The preview, with a choice of role above each column. `choose` is given the request's `columns` and `ignore`. */
function mapping(task, { header, rows, columns }, ignore, choose) {
  const roleOf = (name) => Object.keys(columns).find((role) => columns[role] === name);
  const current = (name) => roleOf(name) ?? (task.reads_other_columns && !ignore.includes(name) ? INPUT : LEFT_OUT);
  const choices = [
    ...task.roles.map((role) => [role, term(role)]),
    ...(task.reads_other_columns ? [[INPUT, t("input")]] : []),
    [LEFT_OUT, t("not used")],
  ];
  const change = (name, role) => {
    const kept = Object.entries(columns).filter(([each, column]) => each !== role && column !== name);
    const isRole = task.roles.includes(role);
    // A column that has lost its role would take it again by its name.
    const displaced = isRole && columns[role] && !task.reads_other_columns ? [columns[role]] : [];
    const hidden = [...ignore, ...displaced].filter((each) => each !== name);
    return choose(Object.fromEntries(isRole ? [...kept, [role, name]] : kept), role === LEFT_OUT ? [...hidden, name] : hidden);
  };
  const heads = header.map((name) => {
    const control = select(choices, current(name), { onchange: () => attempt(control, () => change(name, control.value)) });
    return field(name, control);
  });
  return table(heads, rows);
}

function settingsOf(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const [key, value] = line.split(/=(.*)/).map((part) => part.trim());
      if (value === undefined) throw new Error(t("Write each setting as key=value: {0}", line));
      return [key, value];
    }),
  );
}

function jobForm(task, encoders, chosenTable, corrected) {
  const preset = select(task.presets, task.presets[0]);
  const name = el("input", { maxLength: 200 });
  const share = el("input", { type: "number", min: 0, max: 50, value: 10, required: true });
  const text = el("textarea", { rows: 3, placeholder: "epochs=5" });
  const corrections = task.task === "classify" && corrected;
  const described = Object.entries(task.settings);
  const fileSettings = described.filter(([, { source }]) => source === "file").map(([key]) => key);
  const tables = ["dev", "test", ...task.tables];
  const files = [...tables, ...fileSettings].map((key) => [key, el("input", { type: "file" })]);
  const submit = async () => {
    const settings = { ...settingsOf(text.value), preset: preset.value };
    const job = { task: task.task, name: name.value, hold_back: share.value / 100, settings, ...chosenTable };
    if (corrections) job.corrections = corrections;
    for (const [key, input] of files.filter(([, each]) => each.files.length)) {
      (tables.includes(key) ? job : settings)[key] = (await upload(input.files[0])).id;
    }
    location.hash = address("jobs", (await post(path("jobs"), job)).id);
  };
  const meaning = ({ description, source }) => (source === "encoder" ? encoders.join(", ") : description);
  const reference = described.filter(([key]) => !fileSettings.includes(key)).map(([key, each]) => [key, meaning(each)]);
  return form(
    t("Start training"),
    submit,
    row(field(t("Preset"), preset), field(t("Held back for comparing, in %"), share), field(t("Name of the job"), name)),
    el(
      "details",
      {},
      el("summary", {}, t("More files and settings")),
      row(files.map(([key, input]) => field(term(`${key} file`), input))),
      field(t("Settings, one a line"), text),
      table([t("Setting"), t("Meaning")], reference),
    ),
  );
}

export async function trainPage(corrected) {
  const [{ tasks, encoders }, { uploads }] = await Promise.all([get(path("tasks")), get(path("uploads"))]);
  const chosen = { data: null, columns: {}, ignore: [] };
  const [preview, start] = [el("div"), el("div")];
  const steps = el("div", { hidden: true }, section(t("2. Check the columns"), preview), section(t("3. Train"), start));
  const task = () => tasks.find((each) => each.task === taskChoice.value);

  async function showPreview(columns = {}, ignore = []) {
    const found = await post(path("uploads", chosen.data, "preview"), { task: task().task, columns, ignore });
    Object.assign(chosen, { columns, ignore });
    const missing = found.problem && [problem(t("Choose a role above each column that training needs.")), note(found.problem)];
    fill(preview, mapping(task(), found, ignore, showPreview), missing);
    start.querySelector("button.primary").disabled = Boolean(found.problem);
    steps.hidden = false;
  }

  async function begin() {
    steps.hidden = true;
    chosen.data = Number(earlier.value) || null;
    discard.hidden = !chosen.data;
    fill(start, jobForm(task(), encoders, chosen, corrected));
    if (chosen.data) await showPreview();
  }

  async function send() {
    Object.assign(sent, { hidden: false, value: 0 });
    const { id, name } = await upload(file.files[0], (share) => (sent.value = share)).finally(() => (sent.hidden = true));
    earlier.append(el("option", { value: id, selected: true }, `${id}: ${name}`));
    await begin();
  }

  async function drop() {
    if (await confirmed(t("Delete"), el("p", {}, t("Delete this upload? Jobs keep their own copy.")))) {
      await remove(path("uploads", chosen.data)).then(redraw);
    }
  }

  const restarting = { onchange: ({ target }) => attempt(target, begin) };
  const taskChoice = select(tasks.map((each) => [each.task, taskName(each.task)]), null, restarting);
  const earlier = select([["", ""], ...uploads.map(({ id, name }) => [id, `${id}: ${name}`])], "", restarting);
  const file = el("input", { type: "file", onchange: () => file.files.length && attempt(file, send) });
  const sent = el("progress", { hidden: true });
  const discard = Object.assign(button(t("Delete upload"), drop, "danger"), { hidden: true });
  const choices = [field(t("Task"), taskChoice), field(t("Table"), file), sent, field(t("Or an earlier upload"), earlier)];
  const forms = note(t("Excel, CSV, TSV, JSON, JSON Lines or Parquet, of up to 2 GB."));
  const added = corrected && el("p", {}, t("Give the table that {0} learnt from. Its corrections will be added.", corrected));
  return [el("h1", {}, t("Train")), section(t("1. Choose a task and a table"), added, row(choices, discard), forms), steps];
}
