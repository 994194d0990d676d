"use strict";
// The lists and their controls. The address holds the controls' state, so that reloading and Back keep it.
// Lists are drawn a page at a time, so that the size of the store does not show.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const LISTS = {
  threads: { card: threadCard, page: 10, none: "No work is open." },
  instructions: { card: instructionCard, page: 10, none: "None stand." },
  sessions: { card: sessionCard, page: 50, none: "No sessions yet. engram-hook backfill reads those that you have already had." },
  notes: { card: noteCard, page: 50, none: "No notes yet." },
};

function textOf(item) {
  const own = [item.title, item.key, item.label, item.session, item.branch, item.request, withoutTags(item.html ?? "")];
  const inner = [item.steps, item.parts, item.turns].flatMap((items) => items ?? []).map(textOf);
  return [...own, ...(item.lines ?? []), ...(item.failures ?? []), ...inner].filter(Boolean).join(" ");
}

function prepare(item) {
  item.text = textOf(item).normalize("NFC").replace(/\s+/g, " ");
  item.folded = fold(item.text);
}

function readState() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const state = { filter: "", project: data.current, branch: "", tab: "open", theme: "", ...given };
  if (!projects.includes(state.project)) state.project = "";
  if (!branchesOf(state.project).includes(state.branch)) state.branch = "";
  if (!["open", "sessions", "notes"].includes(state.tab)) state.tab = "open";
  return state;
}

// Typing makes one entry in the history, not one for each letter.
function change(changes) {
  const isTyping = "filter" in changes && Boolean(state.filter);
  Object.assign(state, changes);
  draw();
  scrollTo(0, 0);
  history[isTyping ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(state)}`);
}

const distinct = (values) => [...new Set(values)].filter(Boolean).sort();
const isIn = (project, item) => !project || item.project === project || item.personal;
const branchesOf = (project) => distinct(data.sessions.filter((item) => isIn(project, item)).map((item) => item.branch));
const isOnBranch = (item) => !state.branch || !("branch" in item) || item.branch === state.branch;

function offer(select, everything, values, chosen) {
  select.replaceChildren(new Option(everything, ""), ...values.map((value) => new Option(value, value)));
  select.value = chosen;
}

function drawList(name, matching, total, query) {
  const { card, page, none } = LISTS[name], pattern = patternOf(query);
  const list = $(`#${name} > ol`), more = $(`#${name} > .more`);
  function drawn(item) {
    const node = card(item, pattern), passage = pattern && hiddenMatch(item, query, node.textContent);
    if (passage) node.querySelector("h3")?.after(element("p", "passage", passage));
    node.tabIndex = -1;
    return markMatches(node, pattern);
  }
  function drawPage() {
    const cards = matching.slice(list.children.length, list.children.length + page).map(drawn);
    list.append(...cards);
    more.hidden = list.children.length >= matching.length;
    return cards;
  }
  $(`#${name} .count`).textContent = matching.length === total ? total : `${matching.length} of ${total}`;
  list.replaceChildren();
  drawPage();
  if (!matching.length) list.append(element("li", "empty", total ? "Nothing matches." : none));
  more.onclick = () => drawPage()[0].focus();
}

function button(label, changes) {
  const node = element("button", "", label);
  node.onclick = () => change(changes);
  return node;
}

function drawHint(elsewhere) {
  const counts = new Map();
  for (const item of elsewhere) counts.set(item.project, (counts.get(item.project) ?? 0) + 1);
  const buttons = [...counts].map(([project, count]) => button(`${project} (${count})`, { project, branch: "" }));
  $("#hint").replaceChildren(...(buttons.length ? ["Other projects have matches: ", ...buttons] : []));
  if (!data.sessions.length && !data.notes.length) {
    $("#hint").replaceChildren("Nothing is remembered yet. ", element("code", "", "engram-hook backfill"), " reads your past sessions.");
  }
}

function draw() {
  const query = parseQuery(state.filter, data.stop_words), isFiltering = Boolean(state.filter.trim());
  const elsewhere = [], counts = { open: 0, sessions: 0, notes: 0 };
  for (const name of Object.keys(LISTS)) {
    const scores = new Map(data[name].map((item) => [item, score(item, query)]));
    const own = data[name].filter((item) => isIn(state.project, item));
    const matching = own.filter((item) => scores.get(item) && isOnBranch(item)).sort((a, b) => scores.get(b) - scores.get(a));
    drawList(name, matching, own.length, query);
    counts[$(`#${name}`).dataset.tab] += matching.length;
    if (isFiltering && name !== "threads") {  // a thread's session is counted
      elsewhere.push(data[name].filter((item) => scores.get(item) && !isIn(state.project, item)));
    }
  }
  drawHint(elsewhere.flat());
  drawControls(counts);
}

function drawControls(counts) {
  if ($("#filter").value !== state.filter) $("#filter").value = state.filter;
  offer($("#project"), "All projects", projects, state.project);
  offer($("#branch"), "All branches", branchesOf(state.project), state.branch);
  for (const tab of document.querySelectorAll("nav button")) {
    tab.setAttribute("aria-pressed", tab.value === state.tab);
    tab.dataset.count = counts[tab.value];
  }
  for (const section of document.querySelectorAll("section")) section.classList.toggle("chosen", section.dataset.tab === state.tab);
  const isDark = state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.classList.toggle("dark", isDark);
}

for (const name of Object.keys(LISTS)) data[name].forEach(prepare);
const projects = distinct([data.current, ...[...data.sessions, ...data.instructions, ...data.notes].map((item) => item.project)]);
let state = readState();

$("#filter").addEventListener("input", (event) => change({ filter: event.target.value }));
$("#project").addEventListener("change", (event) => change({ project: event.target.value, branch: "" }));
$("#branch").addEventListener("change", (event) => change({ branch: event.target.value }));
for (const tab of document.querySelectorAll("nav button")) tab.addEventListener("click", () => change({ tab: tab.value }));
$("#theme").addEventListener("click", () => {
  state.theme = document.documentElement.classList.toggle("dark") ? "dark" : "light";
  history.replaceState(null, "", `#${new URLSearchParams(state)}`);
});
addEventListener("popstate", () => {
  state = readState();
  draw();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && document.activeElement !== $("#filter")) {
    event.preventDefault();
    $("#filter").focus();
  }
});
$("footer").textContent = `As of ${when(data.at)}. Run engram-hook view again to refresh. Press / to filter.`;
draw();
