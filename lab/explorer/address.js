// The address holds the view: run, step, agent, word and so on. Everything else follows it.

import { colourOf, h, whole } from "./dom.js";

const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const query = (fields) =>
  new URLSearchParams(Object.entries(fields).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, each])));

export let view = read();
let follow, writing;

export function onView(listener) {
  follow = listener;
  addEventListener("hashchange", () => {
    clearTimeout(writing);
    view = read();
    follow();
  });
}

/** Only a click is worth a place in the browser's history. Browsers refuse a flood of others. */
export function go(changes, { remember = true, afresh = false } = {}) {
  clearTimeout(writing);
  const write = (how) => history[how](null, "", `#${query(view)}`);
  if (remember) write("replaceState");
  view = Object.fromEntries(query({ ...(afresh ? {} : view), ...changes }));
  if (remember) write("pushState");
  else writing = setTimeout(write, 150, "replaceState");
  follow();
}

export async function ask(what, fields = {}) {
  const response = await fetch(`api/${what}?${query(fields)}`).catch(() => {
    throw new Error("the explorer has stopped. Start it again with: whorf view LOG");
  });
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok) return isJson ? response.json() : response.blob();
  throw new Error(isJson ? (await response.json()).error : `the server failed (${response.status}).`);
}

// During play, a button that was redrawn between the press and the release would lose its click.
let released;
addEventListener("pointerdown", ({ target, button }) => {
  if (button || !target.closest("section :is(button, .choice)")) return;
  released = new Promise((done) => {
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(done), { once: true });
  });
});

/**
 * Keeps `node` showing the answer to the latest question. One is asked at a time, and those
 * that are overtaken meanwhile are dropped, so that a drag never builds up a queue.
 */
export function follower(what, node, show, fail) {
  let wanted = null, asked = null, busy = false;
  return async (fields, { delay = 0, edition } = {}) => {
    wanted = fields && { fields, delay, key: JSON.stringify([fields, edition]) };
    if (!wanted) asked = null;
    if (busy || !wanted || wanted.key === asked) return;
    node.ariaBusy = busy = true;
    while (wanted && wanted.key !== asked) {
      const { fields, delay, key } = wanted;
      if (delay) await new Promise((wake) => setTimeout(wake, delay));
      if (wanted?.key !== key) continue;
      asked = key;
      const current = () => wanted && wanted.fields.run === fields.run;
      try {
        const answer = await ask(what, fields);
        await released;
        if (current()) await show(answer, fields);
      } catch (error) {
        if (current()) fail(error);
      }
    }
    node.ariaBusy = busy = false;
  };
}

export const agentLink = (agent, name = `agent ${agent}`) =>
  h("button", { class: "link", "data-agent": agent, onclick: () => go({ agent, page: null, word: null }) }, name);

export const stepLink = (step, text = whole(step)) =>
  h("button", { class: "link", onclick: () => go({ step }) }, text);

export const wordLink = (word, style = {}, text = word) =>
  h("button", {
    class: "word", "data-word": word, title: text, onclick: () => go({ word }),
    style: { background: colourOf(word), ...style },
  }, text);
