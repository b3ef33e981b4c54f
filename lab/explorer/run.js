// The view of one run, in which every panel follows the step.

import { follower, go, view } from "./address.js";
import { chart } from "./charts.js";
import { $, brief, capital, counted, fill, h, note, whole } from "./dom.js";
import { showAgent, showGame, showPopulation } from "./moment.js";
import { markWord, showHistory, showWord, wordHeading } from "./stories.js";
import { isPlaying, pause, scale, showTimeline, step } from "./timeline.js";

const REST = 120; // ms that the slider must rest before the slower panels are asked for
let run = null, log, curves = [], drawnAs = null, pictures = [];

export function report(error) {
  $("problem").hidden = !error;
  fill($("problem"), error && capital(error.message));
}

const reportFailure = () => report(run.error && { message: `the run failed: ${run.error}` });

const within = (node, heading = () => null) => (error) =>
  fill(node, heading(), h("p", { class: "error" }, capital(error.message)));

const followRun = follower("run", $("run"), (answer) => {
  [run, drawnAs] = [answer, null];
  reportFailure();
  showSettings();
  follow();
}, (error) => {
  $("run").hidden = true;
  report(error);
});

const followMoment = follower("moment", $("game"), (moment) => {
  reportFailure();
  $("run").classList.remove("lost");
  showGame(moment);
  showPopulation(moment, run.agents);
  showAgent(moment);
  pictures = moment.pictures;
  followSlowly();
}, (error) => {
  pause();
  $("run").classList.add("lost");
  report(error);
});

const followHistory = follower("history", $("history"),
  (history) => showHistory(history, run.games), within($("history")));

const followWord = follower("word", $("word"), (story) => {
  if (story.word === view.word) showWord(story, step);
}, within($("word"), () => wordHeading(view.word)));

const followPicture = follower("picture", $("picture"), async (blob, { name, step }) => {
  const { caption } = pictures.find((each) => each.name === name) ?? {};
  const image = h("img", { src: URL.createObjectURL(blob), alt: caption, "data-step": step });
  await image.decode();
  URL.revokeObjectURL(image.src);
  fill($("picture"), pictureHeading(name), image);
}, within($("picture"), () => pictureHeading()));

function pictureHeading(shown) {
  const choice = ({ name }) =>
    h("button", { disabled: name === shown, onclick: () => go({ picture: name }) }, name);
  const caption = pictures.find(({ name }) => name === shown)?.caption.replace(/\.$/, "");
  return h("h2", {}, caption || shown || "Picture", pictures.length > 1 && h("span", { class: "aside" }, pictures.map(choice)));
}

function showSettings() {
  const { run: number, game, condition, status, games, parent, forked_at, settings } = run;
  const neighbour = (text, to) =>
    h("button", { disabled: to < 1 || to > log.last, title: `Run ${to}`, onclick: () => go({ run: to, step: null, word: null, agent: null, page: null }) }, text);
  fill($("title"),
    h("b", {}, `Run ${number}`), log.runs > 1 && h("span", { class: "pager" }, neighbour("‹", number - 1), neighbour("›", number + 1)),
    [game, condition, counted(games, "game"), parent && `forked from run ${parent} at step ${whole(forked_at)}`].filter(Boolean).join(" · "),
    h("span", { class: `badge ${status}` }, status));
  const row = ([key, value]) => value !== null && h("div", {}, h("dt", {}, key), h("dd", {}, String(value)));
  const isBulky = ([, value]) => String(value).length > 40;
  const ordered = settings.toSorted((a, b) => isBulky(a) - isBulky(b));
  const since = parent && h("span", { class: "aside" }, `after step ${whole(forked_at)}`);
  fill($("settings"), h("h2", {}, "Settings", since), h("dl", {}, ordered.map(row)));
}

function showCurves() {
  if (drawnAs !== Boolean(view.log)) {
    drawnAs = Boolean(view.log);
    const size = run.obstacle ? [460, 260] : [240, 96];
    curves = run.curves.map((line) => ({ ...line, ...chart([line], scale(), ...size), reading: h("span", { class: "aside" }) }));
    fill($("curves"), curves.map(({ measure, reading, node, stepAt }) => {
      if (!run.obstacle) node.addEventListener("click", (event) => go({ step: stepAt(event) }));
      return h("div", { "data-measure": measure }, h("h3", {}, measure, reading), node);
    }), !curves.length && note("Nothing has been measured."));
  }
  for (const { steps, values, reading, mark } of curves) {
    const at = steps.findLastIndex((each) => each <= step());
    fill(reading, at >= 0 && [h("b", {}, brief(values[at] ?? "undefined")), steps[at] < step() && ` at ${whole(steps[at])}`]);
    if (!run.obstacle) mark(step());
  }
}

function followSlowly() {
  const here = { run: run.run, step: step(), agent: view.agent };
  const options = { delay: isPlaying() ? 0 : REST, edition: [log.file, run.games] };
  const { name } = pictures.find(({ name }) => name === view.picture) ?? pictures[0] ?? {};
  $("picture").hidden = !name;
  $("history").hidden = view.agent === undefined;
  followPicture(name ? { ...here, name } : null, options);
  followHistory($("history").hidden ? null : { ...here, routine: view.routine }, options);
}

function follow() {
  $("run").hidden = false;
  $("run").classList.toggle("unplayable", Boolean(run.obstacle));
  $("obstacle").hidden = !run.obstacle;
  fill($("obstacle"), run.obstacle && capital(run.obstacle));
  showTimeline(run);
  showCurves();
  if (run.obstacle) return;
  followMoment({ run: run.run, step: view.step ?? run.games, agent: view.agent, page: view.page }, { edition: log.file });
  $("word").hidden = !view.word;
  if (view.word && view.word !== $("word").dataset.word) {
    fill($("word"), wordHeading(view.word), note("Tracing it through the run…"));
    $("details").scrollTop = 0;
  }
  $("word").dataset.word = view.word ?? "";
  followWord(view.word ? { run: run.run, word: view.word } : null, { edition: [log.file, run.games, view.log] });
  markWord(step());
}

export function leaveRun() {
  pause();
  run = null;
  for (const each of [followRun, followMoment, followHistory, followWord, followPicture]) each(null);
  for (const id of ["title", "game", "population", "picture", "agent", "history"]) fill($(id));
  pictures = [];
  $("word").dataset.word = "";
  $("run").hidden = true;
}

export function showRun(outline) {
  log = outline;
  if (run && run.run !== Number(view.run)) leaveRun();
  followRun({ run: view.run }, { edition: log.stamp });
  if (run) follow();
}
