// An agent's history, and a word's family tree.

import { go, stepLink, view, wordLink } from "./address.js";
import { ticks, timeScale } from "./charts.js";
import { $, brief, colourOf, counted, fill, h, note, svg, whole } from "./dom.js";

export function showHistory({ step, first, last, events }, games) {
  const row = (event) => h("tr", {
    class: `choice ${event.step > step ? "later" : event.step === step ? "chosen" : ""}`,
    "data-step": event.step, title: "Jump to this game", onclick: () => go({ step: event.step }),
  }, h("td", { class: "number" }, h("button", { class: "link" }, whole(event.step))), h("td", { class: "wraps" }, event.text));
  const routine = h("input", {
    id: "routine", type: "checkbox", checked: Boolean(view.routine),
    onchange: ({ target }) => go({ routine: target.checked ? 1 : null }),
  });
  const list = h("div", { class: "scroll" }, h("table", {}, h("tbody", {}, events.map(row))));
  fill($("history"),
    h("h2", {}, "Its history", h("label", { class: "aside" }, routine, " every change")),
    note(first > 0 && [stepLink(first - 1, "‹ earlier"), " · "], `steps ${whole(first)} to ${whole(last)}`,
      last < games && [" · ", stepLink(last + 1, "later ›")]),
    events.length ? list : note(view.routine ? "Nothing changed in these steps." : "Nothing of note in these steps. Tick “every change” for the routine adjustments."));
  const next = list.querySelector(".later");
  list.scrollTop = next ? next.offsetTop - list.clientHeight * 0.65 : list.scrollHeight;
}

const [WIDTH, LEFT, TOP, ROW, AT_FIRST] = [500, 74, 18, 15, 40];
let mark = () => {};

/** Dims whatever is still to come. */
export const markWord = (step) => mark(step);

/** Each teacher, followed by its pupils and theirs. */
function inFamilyOrder(spells) {
  const pupils = Map.groupBy(spells, (spell) => spell.parent), ordered = [];
  const due = (pupils.get(null) ?? []).toReversed();
  while (due.length) {
    ordered.push(due.pop());
    due.push(...(pupils.get(ordered.at(-1).spell) ?? [])); // the last taught is nearest, so no lines cross
  }
  return ordered;
}

function tree(word, spells) {
  const ordered = inFamilyOrder(spells), rows = new Map(ordered.map((spell, at) => [spell.spell, at]));
  const first = spells[0].step, latest = Math.max(spells.at(-1).step, first + 1), span = latest - first;
  const ends = spells.map((spell) => spell.lost ?? 0).filter((lost) => lost <= latest + span);
  const last = Math.max(latest + span / 10, ...ends);
  const { place, ticks: rounded } = timeScale(last, Boolean(view.log)), start = place(first);
  const tens = rounded.filter((step) => step >= first);
  const labelled = view.log && tens.length > 1 ? tens : ticks(first, last, 4);
  const x = (step) => LEFT + (WIDTH - LEFT - 20) * Math.min(1, (place(step) - start) / (1 - start));
  const y = (spell) => TOP + ROW * (rows.get(spell) + 0.5), height = TOP + ROW * spells.length;
  const told = ({ agent, step, cause, meaning, source, lost, lost_by }) =>
    `At step ${whole(step)}, agent ${agent} got it ${source === null ? `by ${cause}` : `from agent ${source}`}`
    + (meaning === null ? "" : `, meaning ${brief(meaning)}`)
    + (lost === null ? "." : `. It lost it at step ${whole(lost)}, by ${lost_by}.`);
  const bars = ordered.map((spell) => {
    const [from, to, middle] = [x(spell.step), x(spell.lost ?? Infinity), y(spell.spell)];
    return svg("g", {
      class: "choice", "data-spell": spell.spell, "data-step": spell.step,
      onclick: () => go({ step: spell.step, agent: spell.agent, page: null }),
    },
      svg("title", {}, told(spell)),
      svg("rect", { class: "lane", x: 0, y: middle - ROW / 2, width: WIDTH, height: ROW }),
      svg("line", { class: "grid", x1: LEFT - 8, x2: from, y1: middle, y2: middle }),
      svg("rect", { x: from, y: middle - 4, width: Math.max(2, to - from), height: 8, rx: 2, fill: colourOf(word) }),
      svg("circle", { cx: from, cy: middle, r: 2.5 }),
      svg("text", { x: 0, y: middle + 3.5 }, `agent ${spell.agent}`),
      (spell.lost ?? Infinity) > last && svg("text", { x: to + 3, y: middle + 3.5 }, "›"));
  });
  const edges = spells.filter((spell) => spell.parent !== null).map(({ step, spell, parent }) =>
    svg("line", { class: "edge", "data-step": step, x1: x(step), x2: x(step), y1: y(parent), y2: y(spell) }));
  const cursor = svg("line", { class: "cursor", y1: TOP - 4, y2: height });
  const node = svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, class: "chart tree" },
    svg("text", { x: 0, y: 10 }, "step"),
    labelled.filter(Number.isInteger).map((step) =>
      svg("text", { x: x(step), y: 10, "text-anchor": "middle" }, whole(step))),
    bars, edges, cursor);
  mark = (step) => {
    for (const part of [...bars, ...edges]) part.classList.toggle("later", Number(part.dataset.step) > step);
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(step));
    cursor.style.display = step < first || step > last ? "none" : "";
  };
  return node;
}

export const wordHeading = (word) => h("h2", {}, "Who taught whom", wordLink(word),
  h("button", { class: "close", "aria-label": "Close the word", onclick: () => go({ word: null }) }, "×"));

export function showWord(story, step, limit = AT_FIRST) {
  const { word, summary, count } = story, spells = story.spells.slice(0, limit);
  const more = spells.length < story.spells.length
    ? h("button", { class: "link", onclick: () => showWord(story, step, 4 * limit) }, "Show more")
    : `For all of them: whorf audit LOG --run ${view.run} --word ${word} --all`;
  fill($("word"), wordHeading(word),
    summary.map((line) => h("p", {}, line)),
    spells.length > 0 && [
      h("div", { class: "scroll" }, tree(word, spells)),
      note("A bar lasts while an agent knows the word, and hangs from its teacher's. Click one to see that game. ",
        count > spells.length && [`These are the first ${counted(spells.length, "bar")} of ${whole(count)}. `, more]),
    ]);
  mark(step());
}
