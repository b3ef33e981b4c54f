// Chooses the view, and watches the log for more games.

import { ask, go, onView, view } from "./address.js";
import { $, fill } from "./dom.js";
import { leaveRun, report, showRun } from "./run.js";
import { showRuns } from "./runs.js";

const WATCH = 2000; // ms
let log = null;

function show() {
  if (!log) return;
  if (log.runs === 1 && !Object.keys(view).length) return go({ run: log.last }, { remember: false });
  fill($("log"), `${log.name}: all runs`);
  document.title = `${view.run ? `Run ${view.run} · ` : ""}${log.name} · whorf`;
  $("runs").hidden = Boolean(view.run);
  if (view.run) return showRun(log);
  leaveRun();
  report(null);
  showRuns(log);
}

async function watch(hadFailed = false) {
  try {
    const known = log?.stamp;
    log = await ask("log");
    if (hadFailed) report(null);
    if (log.stamp !== known) show();
    setTimeout(watch, WATCH);
  } catch (error) {
    report(error);
    setTimeout(watch, WATCH, true);
  }
}

onView(show);
watch();
