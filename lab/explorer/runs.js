// The list of runs, and their curves side by side.

import { follower, go, view } from "./address.js";
import { COLOURS, chart, timeScale } from "./charts.js";
import { $, cell, counted, fill, h, note, numbersIn, pager, table, capital } from "./dom.js";

const open = (run) => go({ run }, { afresh: true });
const complain = (node) => (error) => fill(node, h("p", { class: "error" }, capital(error.message)));
let listing = null, log;

const colourOfRun = (run) =>
  COLOURS[listing.settings.findIndex((setting) => setting.runs.includes(run))] ?? "#aaa";

const followRuns = follower("runs", $("run-table"), (answer) => {
  listing = answer;
  const { count, page, pages, columns, rows, measures } = answer;
  fill($("count"), count === log.runs ? counted(count, "run") : `${count} of ${counted(log.runs, "run")}`);
  fill($("run-pages"), pager(page, pages, (page) => go({ page })));
  const row = ([run, ...cells]) =>
    h("tr", { class: "choice", "data-run": run, onclick: () => open(run) },
      h("td", { class: "number" }, h("button", { class: "link" }, run), swatch(colourOfRun(run))),
      cells.map((value) => cell(value)));
  const none = log.runs ? "No run matches." : `There is no run in this log yet. Play one with: whorf run -o ${log.path}`;
  fill($("run-table"), rows.length ? table(columns, rows.map(row), numbersIn(rows)) : note(none));
  fill($("measure"), measures.map((name) => h("option", { value: name }, name)));
  compare();
}, complain($("run-table")));

const swatch = (background) => h("i", { class: "swatch", style: { background } });

const followCurves = follower("curves", $("run-curves"), ({ lines }) => {
  const drawn = lines.map((line) => ({
    ...line,
    title: `run ${line.run}`,
    attributes: {
      class: "choice", stroke: colourOfRun(line.run), opacity: lines.length > 20 ? 0.4 : 0.9,
      onclick: () => open(line.run),
    },
  }));
  const games = Math.max(...lines.map((line) => line.steps.at(-1)), 1);
  const { settings } = listing, others = settings.length - COLOURS.length;
  fill($("run-curves"),
    chart(drawn, timeScale(games, false), 500, 340).node,
    note("By games played, with a line for each run on this page. Click a line or a row to explore its run."),
    COLOURS.map((colour, at) => settings[at] && h("div", {}, swatch(colour), settings[at].label)),
    others > 0 && h("div", {}, swatch("#aaa"), counted(others, "other setting")));
}, complain($("run-curves")));

function compare() {
  const { measures, rows } = listing;
  const measure = measures.includes(view.measure) ? view.measure : measures[0];
  $("measure").value = measure;
  $("comparison").hidden = !measure;
  followCurves(measure ? { runs: rows.map(([run]) => run), measure } : null, { edition: log.stamp });
}

$("where").addEventListener("change", ({ target }) => go({ where: target.value || null, page: 1 }));
$("measure").addEventListener("change", ({ target }) => go({ measure: target.value }));

export function showRuns(outline) {
  log = outline;
  if (document.activeElement !== $("where")) $("where").value = view.where ?? "";
  followRuns({ where: view.where, page: view.page }, { edition: log.stamp });
  if (listing) compare();
}
