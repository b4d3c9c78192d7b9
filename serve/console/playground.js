// Try a model. A task with no form of its own gets a field for each column, and a table of the answer.
import { get, path, post, remove, request, session, upload } from "./api.js";
import { bars, lineChart } from "./charts.js";
import { address, attempt, el, field, fill, form, note, row, save, section, select, shown, table } from "./dom.js";
import { noModels, servedModels } from "./models.js";
import { corrector } from "./review.js";
import { t, term } from "./words.js";

/** The text, with each of the `weights`' phrases marked. */
function highlighted(text, weights) {
  const most = Math.max(...weights.values());
  const phrases = [...weights.keys()].filter(Boolean).sort((one, other) => other.length - one.length);
  if (!phrases.length) return text;
  const literal = (phrase) => phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const whole = (phrase) => (/^\w+$/.test(phrase) ? `\\b${phrase}\\b` : literal(phrase));
  return text.split(new RegExp(`(${phrases.map(whole).join("|")})`, "i")).map((piece, at) => {
    const weight = weights.get(piece) ?? weights.get(piece.toLowerCase()) ?? most / 2;
    return at % 2 ? el("mark", { style: `--share: ${weight / most}` }, piece) : piece;
  });
}

function articleFields(model) {
  const title = el("input.long", { value: model.example[0].title ?? "" });
  const body = el("textarea", { rows: 9, value: model.example[0].body ?? "" });
  const records = () => [{ title: title.value, body: body.value }];
  return { fields: [field(term("title"), title), field(term("body"), body)], records };
}

function columnFields(model) {
  const inputs = Object.entries(model.example[0]).map(([name, value]) => [name, el("input.long", { value: value ?? "" })]);
  const records = () => [Object.fromEntries(inputs.map(([name, input]) => [name, input.value]))];
  return { fields: inputs.map(([name, input]) => field(name, input)), records };
}

const answer = (text) => el("p.answer", {}, text);
const heading = (text) => el("h3", {}, text);

function explained({ phrases, features, alignment }, { title, body }) {
  const weights = new Map(phrases.filter(({ weight }) => weight > 0).map(({ phrase, weight }) => [phrase, weight]));
  const pairs = (alignment ?? []).map(({ article, category, weight }) => [`${article} ↔ ${category}`, weight]);
  return [
    heading(t("The words that decided")),
    el("p.article", {}, el("strong", {}, highlighted(title, weights)), title && body && "\n", highlighted(body, weights)),
    heading(t("The parts that decided")),
    bars(features.map(({ feature, weight }) => [term(feature), weight])),
    pairs.length > 0 && [heading(t("Where ESIM looked")), bars(pairs)],
  ];
}

const TASKS = {
  classify(model) {
    const { fields, records } = articleFields(model);
    const given = el("textarea", { rows: 4 });
    const ownCategories = field(t("One a line, as name: explanation. New names need a transformer model."), given);
    const options = () => {
      const lines = given.value.split("\n").filter((line) => line.trim());
      const categories = lines.map((line) => line.split(/[:：](.*)/)).map(([name, explanation]) => ({ name, explanation }));
      return lines.length ? { top: 5, categories } : { top: 5, explain: true };
    };
    const show = ([prediction], [record]) => {
      if (prediction.category === null) return note(t("There is no text to read."));
      return [
        answer((prediction.categories ?? [prediction.category]).join(" · ")),
        bars(prediction.ranking.map(({ category, score }) => [category, score]), 1),
        prediction.explanation && explained(prediction.explanation, record),
        session.trains && session.isAdmin && model.versions && [heading(t("Wrong? Give the right category")), corrector(model, record)],
      ];
    };
    const more = el("details", {}, el("summary", {}, t("Choose among other categories")), ownCategories);
    return { fields: [fields, more], records, options, show };
  },

  sentiment(model) {
    const text = el("textarea", { rows: 6, value: model.example[0].text });
    return {
      fields: field(term("text"), text),
      records: () => [{ text: text.value }],
      options: () => ({ top: 5, explain: true }),
      show([{ label, ranking, explanation }], [record]) {
        if (label === null) return note(t("There is no text to read."));
        const weights = new Map(explanation.phrases.map(({ phrase, weight }) => [phrase, weight]));
        return [
          answer(String(label)),
          bars(ranking.map((each) => [each.label, each.score]), 1),
          heading(t("The words that decided")),
          el("p.article", {}, highlighted(record.text, weights)),
        ];
      },
    };
  },

  comments(model) {
    const thread = el("textarea", { rows: 8, value: model.example.map(({ text }) => text).join("\n") });
    const article = el("textarea", { rows: 5 });
    return {
      fields: [field(t("Comments, one a line"), thread), field(t("Their article, if you have it"), article)],
      records: () => thread.value.split("\n").filter((line) => line.trim()).map((text) => ({ text, article_id: "playground" })),
      options: () => (article.value.trim() ? { articles: [{ id: "playground", body: article.value }] } : {}),
      show(predictions, records) {
        const rows = predictions.map(({ score, sentiment }, at) => [records[at].text, score, sentiment]).sort((a, b) => b[1] - a[1]);
        return table([term("text"), t("Usefulness"), term("sentiment")], rows.map((cells) => cells.map(shown)));
      },
    };
  },

  value(model) {
    const { fields, records } = articleFields(model);
    const [published, audience, interests] = [model.example[0].published, "", ""].map((value) => el("input", { value }));
    const further = Object.keys(model.example[0]).filter((name) => !["title", "body", "published"].includes(name));
    const inputs = further.map((name) => [name, el("input")]);
    const cells = () => Object.fromEntries(inputs.map(([name, input]) => [name, input.value]));
    const evidence = (factor) => Object.entries(factor).filter(([key]) => !["score", "freshness", "delay_hours"].includes(key));
    return {
      fields: [
        fields,
        row(field(term("published"), published), inputs.map(([name, input]) => field(name, input))),
        row(field(t("The readers' place"), audience), field(t("Their interests, joined by commas"), interests)),
      ],
      records: () => [{ ...records()[0], ...cells(), published: published.value }],
      options: () => ({ audience: audience.value || null, interests: interests.value || null }),
      show([{ score, negative, factors }]) {
        if (score === null) return note(t("There is no text to read."));
        const rows = Object.entries(factors).map(([name, factor]) => {
          return [term(name), shown(factor.score), evidence(factor).flatMap(([, each]) => each ?? []).join(" · ")];
        });
        return [answer(shown(score)), table([t("Factor"), t("Score"), t("Evidence")], rows), bars([[t("Negative news"), negative]], 1)];
      },
    };
  },

  recommend(model) {
    const [user, history] = [el("input.long", { value: model.example[0].user }), el("textarea", { rows: 5 })];
    return {
      fields: [field(term("user"), user), field(t("What else they have read, one id a line"), history)],
      records: () => [{ user: user.value, history: history.value.split("\n") }],
      show([{ items }]) {
        const rows = items.map(({ item, score, why, because }) => [String(item), shown(score), [term(why), because ?? []].flat().join(" ← ")]);
        return table([term("item"), t("Score"), t("Evidence")], rows);
      },
    };
  },

  embed: (model) => ({
    ...articleFields(model),
    options: () => ({ nearest: 10 }),
    show: ([{ vector, nearest }]) =>
      vector
        ? [
            [heading(t("Nearest words")), bars(nearest.map(({ word, score }) => [word, score]), 1)],
            [heading(t("Vector of {0} numbers", vector.length)), el("pre", {}, vector.map(shown).join(", "))],
          ]
        : note(t("The model knows none of these words.")),
  }),

  similar: (model) => ({
    ...articleFields(model),
    show([{ similar, reason }]) {
      const marked = (hit) => highlighted(hit.title || String(hit.id), new Map(hit.keywords.map((word) => [word, 1])));
      const rows = similar.map((hit) => [marked(hit), hit.keywords.slice(0, 5).join(" "), shown(hit.score)]);
      return reason ? note(reason) : table([term("title"), t("Shared keywords"), t("Score")], rows);
    },
  }),

  spread: (model) => ({
    ...columnFields(model),
    show: ([{ value, low, high }]) => [answer(shown(value)), note(t("Likely between {0} and {1}", shown(low), shown(high)))],
  }),

  cluster: (model) => ({
    ...columnFields(model),
    show: ([{ cluster, memberships, novel }]) => [
      answer(t("Cluster {0}", cluster)),
      novel && note(t("This row is unlike any cluster.")),
      bars(memberships.map((share, at) => [t("Cluster {0}", at), share]), 1),
    ],
  }),

  forecast(model) {
    const first = model.example.filter(({ series }) => series === model.example[0].series);
    const lines = first.map(({ time, value }) => `${String(time).replace("T00:00:00", "")}, ${value}`);
    const history = el("textarea", { rows: 12, value: lines.join("\n") });
    const horizon = el("input", { type: "number", min: 1, max: 366, value: 7, required: true });
    const cells = (line) => (line.includes("\t") ? line.split("\t") : line.split(/[,，](.*)/));
    const filled = () => history.value.split("\n").filter((line) => line.trim());
    return {
      fields: [field(t("One step a line, oldest first, as time, value"), history), field(t("Steps ahead"), horizon)],
      records: () => filled().map(cells).map(([time, value]) => ({ time, value })),
      options: () => ({ horizon: Number(horizon.value) }),
      show(predictions, records) {
        const past = records.map(({ value }, at) => [at + 1 - records.length, Number(value)]);
        const series = [[t("given"), past], [t("forecast"), predictions.map(({ value }, at) => [at + 1, value])]];
        const band = predictions.map(({ low, high }, at) => [at + 1, low, high]);
        const rows = predictions.map(({ time, value, low, high }) => [time, value, low, high].map(shown));
        const header = [term("time"), term("value"), t("Low"), t("High")];
        return [lineChart(term("value"), t("steps from now"), series, band), table(header, rows)];
      },
    };
  },
};

const anyTask = (model) => ({
  ...columnFields(model),
  show: (predictions) => table(Object.keys(predictions[0]), predictions.map((each) => Object.values(each).map(shown))),
});

function wholeFile(model) {
  const send = async () => {
    const [file] = input.files;
    const { id } = await upload(file);
    try {
      const sheet = await request("POST", path("uploads", id, "predictions"), { model: `${model.model}@${model.version}` });
      save(await sheet.blob(), `${file.name.replace(/\..*/, "")}-predictions.csv`);
    } finally {
      input.value = "";
      await remove(path("uploads", id));
    }
  };
  const input = el("input", { type: "file", onchange: () => attempt(input, send) });
  return section(null, field(t("Predict for a whole table, and download the answers"), input));
}

/** A form beside its answer. `before` stands above the form. */
export function playground(model, predictAddress, before) {
  const { fields, records, options = () => ({}), show } = (TASKS[model.task] ?? anyTask)(model);
  const result = el("div", { ariaLive: "polite" }, note(t("The answer appears here.")));
  const predict = async () => {
    const body = { records: records(), ...options() };
    const { predictions } = await post(predictAddress, body);
    fill(result, predictions.length ? show(predictions, body.records) : note(t("There is no text to read.")));
  };
  return el("div.columns", {}, section(null, before, form(t("Predict"), predict, fields)), section(null, result));
}

export async function playgroundPage(name, version) {
  const models = await servedModels();
  if (!models.length) return [el("h1", {}, t("Playground")), noModels()];
  name ??= models[0].model;
  const model = await get(version ? path("models", name, "versions", version) : path("models", name));
  const going = (...parts) => ({ onchange: ({ target }) => (location.hash = address("try", ...parts, target.value)) });
  const choices = row(
    field(t("Model"), select(models.map((each) => each.model), name, going())),
    field(t("Version"), select(model.versions.map((each) => each.version), model.version, going(name))),
  );
  return [
    el("h1", {}, t("Playground")),
    playground(model, path("models", name, "versions", model.version, "predict"), choices),
    session.trains && session.isAdmin && wholeFile(model),
  ];
}
