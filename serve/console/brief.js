// Send a table of articles, and read its brief.
import { path, request } from "./api.js";
import { button, el, field, fill, form, frame, note, row, save, section, select } from "./dom.js";
import { language, t } from "./words.js";

export function briefPage() {
  const file = el("input", { type: "file", required: true });
  const level = select([["story", t("running stories")], ["event", t("single events")]], "story");
  const [audience, interests, result] = [el("input"), el("input"), el("div", { ariaLive: "polite" })];
  const ask = (route, options) => {
    const given = Object.entries({ name: file.files[0].name, level: level.value, ...options }).filter(([, value]) => value);
    return request("POST", `${path(route)}?${new URLSearchParams(given)}`, file.files[0]);
  };
  const write = async () => {
    const answer = await ask("brief", { audience: audience.value, interests: interests.value, language: language() });
    const html = await answer.text();
    const downloads = row(
      button(t("Download the brief"), () => save(new Blob([html], { type: "text/html" }), "brief.html")),
      button(t("Download all events"), async () => save(await (await ask("events")).blob(), "events.json")),
    );
    // In a frame with no address of its own, a link to a story would load the console.
    fill(result, section(null, downloads, frame(t("Brief"), html.replaceAll('<a href="#', '<a href="about:srcdoc#'))));
  };
  const fields = row(
    field(t("Articles, as a table of up to 8 MB"), file),
    field(t("Group into"), level),
    field(t("The readers' place"), audience),
    field(t("Their interests, joined by commas"), interests),
  );
  const help = note(t("It needs a title or a body, and for heat over time a published column."));
  return [el("h1", {}, t("Brief")), section(null, form(t("Write the brief"), write, fields, help)), result];
}
