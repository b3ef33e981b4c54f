// One step: its game, the population after it, and the chosen agent's tables.

import { agentLink, go, view, wordLink } from "./address.js";
import { $, brief, capital, cell, counted, fill, h, note, numbersIn, pager, table, whole } from "./dom.js";

const TOLD = ["step", "speaker", "hearer", "outcome", "sentence"];
const NAMED = 0.09; // the share whose bar has room for a word
const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;

/** With as many digits as it takes to tell them apart. */
function beforeAndAfter({ before, after }) {
  let digits = 4;
  while (digits < 17 && before !== after && brief(before, digits) === brief(after, digits)) digits++;
  const side = (value, absent) =>
    value === null ? h("td", { class: "number note" }, absent) : cell(value, brief(value, digits));
  return [side(before, "new"), side(after, "gone")];
}

export function showGame({ step, game, said, changes, more_changes }) {
  const fact = (name, value) => h("span", { class: "fact" }, h("span", { class: "note" }, name), " ", value);
  const facts = game && [
    fact("speaker", agentLink(game.speaker)),
    fact("hearer", agentLink(game.hearer)),
    Object.entries(game).filter(([name, value]) => !TOLD.includes(name) && value !== null)
      .map(([name, value]) => fact(name.replaceAll("_", " "), said.includes(name) ? wordLink(value) : brief(value))),
  ];
  const entry = ({ table, key, words }) => [table, Object.entries(key).map(([name, value]) =>
    words.includes(name) && value !== null ? [" ", wordLink(value)] : `, ${name} ${brief(value)}`)];
  const row = (change) => h("tr", {},
    h("td", {}, agentLink(change.agent)),
    h("td", { class: "wraps" }, entry(change)),
    beforeAndAfter(change),
    h("td", { class: "wraps" }, change.cause, game && !change.role && ", before the game",
      change.rule && [" ", h("span", { class: "note rule" }, `(${change.rule})`)]));
  // What happened to the words comes first, and the agents' counters last.
  const rank = ({ words, key }) => (words.length ? 0 : Object.keys(key).length ? 1 : 2);
  const rows = changes.toSorted((a, b) => rank(a) - rank(b)).map(row);
  $("game").dataset.step = step;
  fill($("game"),
    h("h2", {}, game ? `Game ${whole(step)}` : "The start",
      game && h("span", { class: "badge" }, game.outcome.replaceAll("_", " ")),
      h("span", { class: "aside" }, counted(changes.length + more_changes, "change"))),
    h("p", { id: "sentence" }, game?.sentence ?? "No game has been played yet."),
    h("p", { class: "facts" }, facts),
    changes.length
      ? table(["who", "what changed", "before", "after", "cause (rule)"], rows, (at) => at === 2 || at === 3)
      : note(game ? "It changed nothing." : "The agents begin with nothing."),
    more_changes > 0 && note(`… and ${counted(more_changes, "more change")}.`));
}

function shares({ words, more, rest }) {
  if (words[0][1] < NAMED) { // no bar would be wide enough to read
    const listed = words.slice(0, 3).map(([word, share]) => wordLink(word, {}, `${word} ${percent(share)}`));
    const others = more + words.length - listed.length;
    return h("div", {}, listed, others > 0 && h("span", { class: "note" }, `and ${counted(others, "other")}`));
  }
  return h("div", { class: "shares" },
    words.map(([word, share]) => {
      const link = wordLink(word, { width: `${100 * share}%` }, `${word} ${percent(share)}`);
      if (share < 0.2) fill(link, share < NAMED ? "" : word);
      return link;
    }),
    more > 0 && h("span", { style: { width: `${100 * rest}%` }, title: `${counted(more, "rarer word")}: ${percent(rest)}` },
      rest > 0.25 && counted(more, "rarer word")));
}

/** A column of amounts can then be read at a glance. */
function withBar(node, value, column) {
  if (value > 0 && column.every((each) => each >= 0)) {
    const end = percent(value / Math.max(1, ...column));
    node.style.background = `linear-gradient(to right, #cfe5f3 ${end}, transparent ${end}) 0 50% / 94% 70% no-repeat`;
  }
  return node;
}

export function showPopulation({ population, game, agent }, size) {
  const { caption, columns, rows, language, more_meanings, page, pages } = population;
  const content = ({ words, more, value, text }, at) => {
    if (!words) return withBar(cell(text ?? value), value, rows.map(({ cells }) => cells[at].value ?? 0));
    return h("td", { class: "wraps" }, words.map((word) => wordLink(word)), more > 0 && h("span", { class: "note" }, `+${more}`));
  };
  const role = (number) => ["speaker", "hearer"].find((part) => game?.[part] === number);
  const row = (each) => h("tr", { class: each.agent === agent?.agent && "chosen" },
    h("th", {}, agentLink(each.agent, each.name), each.group && h("span", { class: "note" }, ` ${each.group}`),
      h("span", { class: "note role" }, role(each.agent))),
    each.cells.map(content));
  const finder = h("input", {
    id: "finder", type: "number", min: 0, max: size - 1, placeholder: "go to agent", "aria-label": "Go to agent",
    onchange: ({ target }) => target.value && target.reportValidity() && go({ agent: target.value, page: null }),
  });
  const isNumber = (at) => rows.some(({ cells }) => typeof cells[at - 1]?.value === "number");
  const across = h("div", { class: "across" }, table(["", ...columns], rows.map(row), isNumber));
  const scrolled = $("population").querySelector(".across")?.scrollLeft ?? 0;
  fill($("population"),
    h("h2", {}, counted(size, "agent"), pages > 1 && finder, pager(page, pages, (page) => go({ page }))),
    language.length > 0 && [
      note("Each word's share of the agents, by their strongest words"),
      h("div", { id: "language" }, language.map((each, at) => [h("span", {}, columns[at]), shares(each)])),
    ],
    more_meanings > 0 && note(`… and ${counted(more_meanings, "less common meaning")}, which each agent's tables show.`),
    note(caption),
    across);
  across.scrollLeft = scrolled;
}

export function showAgent({ agent }) {
  if (!agent) {
    fill($("agent"), note("Click an agent for its tables and history, or a word for its family tree. ",
      "The arrow keys step one game."));
    return;
  }
  const scrolled = [...$("agent").querySelectorAll(".scroll")].map((box) => box.scrollTop);
  const one = ({ name, columns, words, rows, more }) => {
    const content = (value, at) =>
      words.includes(columns[at]) && value !== null ? h("td", {}, wordLink(value)) : cell(value);
    const size = rows.length > 5 && h("span", { class: "note" }, counted(rows.length + more, "row"));
    return h("div", { "data-table": name }, h("h3", {}, name, size), h("div", { class: "scroll" },
      rows.length ? table(columns, rows.map((row) => h("tr", {}, row.map(content))), numbersIn(rows)) : note("empty"),
      more > 0 && note(`… and ${whole(more)} more: whorf replay LOG --run ${view.run} --agent ${agent.agent} --json`)));
  };
  fill($("agent"),
    h("h2", {}, capital(agent.name), agent.group && h("span", { class: "badge" }, agent.group),
      h("button", { class: "link note", onclick: () => $("history").scrollIntoView({ block: "nearest" }) }, "history ↓"),
      h("button", { class: "close", "aria-label": "Close the agent", onclick: () => go({ agent: null }) }, "×")),
    h("div", { class: "tables" }, agent.tables.map(one)));
  $("agent").querySelectorAll(".scroll").forEach((box, at) => (box.scrollTop = scrolled[at] ?? 0));
}
