// The slider, the play button and the arrow keys. Each only changes the step in the address.

import { go, view } from "./address.js";
import { timeScale } from "./charts.js";
import { $, counted, fill, h, whole } from "./dom.js";

const NOTCHES = 10000; // of the slider, on a log scale
const FRAME = 100; // ms
let games = 0, timer = null, speedsFor = null, shown = null;

export const scale = () => timeScale(games, Boolean(view.log));
export const step = () => Number(view.step ?? games);
export const isPlaying = () => timer !== null;

const moveTo = (to) => go({ step: Math.min(games, Math.max(0, Math.round(to) || 0)) }, { remember: false });

export function pause() {
  clearInterval(timer);
  timer = null;
  fill($("play"), "Play");
}

function play() {
  if (step() >= games) moveTo(0);
  let owed = 0;
  timer = setInterval(() => {
    owed += ($("speed").value * FRAME) / 1000;
    const due = Math.floor(owed + 1e-9);
    owed -= due;
    if (due) moveTo(step() + due);
    if (step() >= games) pause();
  }, FRAME);
  fill($("play"), "Pause");
}

const toggle = () => (isPlaying() ? pause() : play());

function nudge(by) {
  pause();
  moveTo(step() + by);
}

$("play").addEventListener("click", toggle);
$("back").addEventListener("click", () => nudge(-1));
$("forward").addEventListener("click", () => nudge(1));
$("step").addEventListener("change", ({ target }) => moveTo(Number(target.value)));
$("stretch").addEventListener("change", ({ target }) => go({ log: target.checked ? 1 : null }));
$("slider").addEventListener("input", ({ target }) =>
  moveTo(view.log ? scale().step(target.value / NOTCHES) : Number(target.value)));

addEventListener("keydown", (event) => {
  const typing = event.target.matches("select, input:not([type=range], [type=checkbox])");
  if (typing || !$("timeline").checkVisibility() || event.altKey || event.ctrlKey || event.metaKey) return;
  const stride = event.shiftKey ? 100 : 1;
  const by = { ArrowLeft: -stride, ArrowRight: stride, Home: -Infinity, End: Infinity }[event.key];
  if (by !== undefined) nudge(by);
  else if (event.key === " " && !event.target.matches("button, [type=checkbox]")) toggle();
  else return;
  event.preventDefault();
});

export function showTimeline(run) {
  games = run.games;
  const powers = Math.max(2, String(games).length - 1);
  if (speedsFor !== powers) {
    const speeds = Array.from({ length: (speedsFor = powers) }, (_, power) => 10 ** power);
    fill($("speed"), speeds.map((value) => h("option", { value }, `${counted(value, "game")}/s`)));
    $("speed").value = speeds.at(-2);
  }
  $("step").max = games;
  if (shown !== step()) $("step").value = shown = step(); // or it would undo what is being typed
  $("slider").max = view.log ? NOTCHES : games;
  $("slider").value = view.log ? scale().place(step()) * NOTCHES : step();
  $("stretch").checked = Boolean(view.log);
  fill($("games"), `of ${whole(games)}`);
}
