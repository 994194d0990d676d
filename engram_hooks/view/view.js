"use strict";
// The lists and their controls. Lists are drawn a page at a time, so that the size of the store does not show.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const LISTS = {
  threads: { card: threadCard, page: 50, none: "No work is open." },
  aside: { card: threadCard, page: 2 },
  rules: { card: ruleCard, page: 20, none: "None is in force." },
  former: { card: ruleCard, page: 3 },
  sessions: {
    card: sessionCard,
    page: 50,
    none: "No sessions yet. engram-hook backfill reads those that you have already had.",
  },
  notes: { card: noteCard, page: 50, none: "No notes yet." },
};
const TABS = [...document.querySelectorAll("nav button")];

function prepare(item, list) {
  item.card = `${list}-${item.ids[0]}`;
  item.tab = $(`#${list}`).dataset.tab;
  item.allText = textOf(item).normalize("NFC").replace(/\s+/g, " ");
  item.searchable = searchable(item.allText);
}

// A thread's id moves on with each session, so any of its ids names its card.
function isLinked(item, list) {
  const [name, id] = place.controls.card.split("-");
  return name === list && item.ids.includes(Number(id));
}

// The theme is the reader's, and no part of a place, so Back does not change it.
function arrive() {
  const { theme } = place.controls;
  const defaults = { filter: "", project: data.current, branch: "", tab: "threads", theme: "", card: "" };
  const controls = { ...defaults, ...addressed() };
  if (theme) controls.theme = theme;
  if (!projects.includes(controls.project)) controls.project = projects.length === 1 ? projects[0] : "";
  if (!branchesOf(controls.project).includes(controls.branch)) controls.branch = "";
  if (!TABS.some((tab) => tab.value === controls.tab)) controls.tab = "threads";
  const isFirstVisit = !history.state;
  Object.assign(place, { controls, opened: history.state ?? nothingOpened() });
  draw();
  if (location.hash) keepPlace();
  if (isFirstVisit) revealLinkedCard();
  else withKey(place.opened.link)?.focus({ preventScroll: true });
}

function revealLinkedCard() {
  const card = $(".card.linked");
  if (!card) return;
  place.controls.tab = card.closest("section").dataset.tab;
  drawControls();
  for (const each of card.querySelectorAll(":scope > details")) each.open = true;
  card.scrollIntoView({ block: "nearest" });
  card.querySelector(".id").focus({ preventScroll: true });
}

// Typing makes one entry in the history, not one for each letter.
function change(changes) {
  const isTyping = "filter" in changes && Boolean(place.controls.filter);
  Object.assign(place.controls, { card: "" }, changes);
  Object.assign(place.opened, { lengths: {}, link: undefined });
  // Before the page changes, so that Back finds the old scroll position.
  keepPlace(isTyping ? "replaceState" : "pushState");
  draw();
  scrollTo(0, 0);
}

const distinct = (values) => [...new Set(values)].filter(Boolean).sort();
const isIn = (project, item) => !project || item.project === project || item.personal;
const branchesOf = (project) => distinct(everything.filter((item) => isIn(project, item)).map((item) => item.branch));
const isOn = (branch, item) => !branch || !("branch" in item) || item.branch === branch;

function offer(select, all, values, chosen) {
  select.replaceChildren(...values.map((value) => new Option(value || all, value)));
  select.value = chosen;
}

function drawList(name, matching, total, query) {
  const { card, page, none } = LISTS[name], terms = termsOf(query);
  const list = $(`#${name} > ol`), more = $(`#${name} > .more`);
  function drawn(item) {
    const node = card(item, terms), passage = hiddenMatch(item, terms, node);
    if (passage) node.querySelector("h3, .rule").after(element("p", "passage", passage));
    node.classList.toggle("linked", isLinked(item, name));
    return markMatches(node, terms);
  }
  function drawUpTo(length) {
    const cards = matching.slice(list.children.length, length).map(drawn);
    list.append(...cards);
    const rest = matching.length - list.children.length;
    Object.assign(more, { hidden: !rest, textContent: `Show more (${rest} left)` });
    return cards;
  }
  $(`#${name}`).hidden = !total && !none;
  $(`#${name} .count`).textContent = matching.length === total ? total : `${matching.length} of ${total}`;
  list.replaceChildren();
  drawUpTo(Math.max(place.opened.lengths[name] ?? page, matching.findIndex((item) => isLinked(item, name)) + 1));
  if (!matching.length) list.append(element("li", "empty", total ? "Nothing in this list matches." : none));
  more.onclick = () => {
    place.opened.lengths[name] = list.children.length + page;
    keepPlace();
    drawUpTo(place.opened.lengths[name])[0].querySelector(".id").focus();
  };
}

function pointer(label, count, changes) {
  const node = keyed(element("button", "", `${label} (${count})`), `pointer ${JSON.stringify(changes)}`);
  node.onclick = () => change(changes);
  return node;
}

function pointers(className, words, buttons) {
  return buttons.length ? [element("span", className, words, ...buttons)] : [];
}

// Any control can hide a match. Each button counts the cards that pressing it shows.

function pointersToTabs(shown) {
  const count = (tab) => shown.filter((item) => item.tab === tab).length;
  if (count(place.controls.tab)) return [];
  const buttons = TABS.filter((tab) => count(tab.value))
    .map((tab) => pointer(tab.textContent, count(tab.value), { tab: tab.value }));
  return pointers("narrow", "Other lists have matches: ", buttons);
}

function pointersToBranches(matches, shown) {
  const count = matches.filter((item) => isIn(place.controls.project, item)).length;
  if (count === shown.length) return [];
  return pointers("", "Other branches have matches: ", [pointer("All branches", count, { branch: "" })]);
}

function pointersToProjects(matches) {
  const others = distinct(matches.filter((item) => !isIn(place.controls.project, item)).map((item) => item.project));
  const buttons = others.map((project) =>
    pointer(project, matches.filter((item) => isIn(project, item)).length, { project, branch: "" }));
  return pointers("", "Other projects have matches: ", buttons);
}

function hints(matches, shown) {
  if (!everything.length) {
    const command = element("code", "", "engram-hook backfill");
    return [element("span", "", "Nothing is remembered yet. ", command, " reads your past sessions.")];
  }
  if (!place.controls.filter.trim()) return [];
  return [...pointersToTabs(shown), ...pointersToBranches(matches, shown), ...pointersToProjects(matches)];
}

function drawLists() {
  const { filter, project, branch } = place.controls, query = parseQuery(filter, data.stop_words);
  const scores = new Map(everything.map((item) => [item, score(item, query)]));
  for (const name of Object.keys(LISTS)) {
    const own = data[name].filter((item) => isIn(project, item));
    const matching = own.filter((item) => scores.get(item) && isOn(branch, item));
    drawList(name, matching.sort((a, b) => scores.get(b) - scores.get(a)), own.length, query);
  }
  const matches = everything.filter((item) => scores.get(item));
  const shown = matches.filter((item) => isIn(project, item) && isOn(branch, item));
  for (const tab of TABS) tab.dataset.count = shown.filter((item) => item.tab === tab.value).length;
  $("#hint").replaceChildren(...hints(matches, shown));
}

function drawControls() {
  const { filter, project, branch, tab, theme } = place.controls;
  if ($("#filter").value !== filter) $("#filter").value = filter;
  offer($("#project"), "All projects", projects.length === 1 ? projects : ["", ...projects], project);
  offer($("#branch"), "All branches", ["", ...branchesOf(project)], branch);
  for (const each of TABS) each.setAttribute("aria-pressed", each.value === tab);
  for (const each of document.querySelectorAll("section")) each.classList.toggle("chosen", each.dataset.tab === tab);
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.classList.toggle("dark", isDark);
}

function draw() {
  drawControls();
  keepingFocus(drawLists, $("#project"));
}

for (const name of Object.keys(LISTS)) data[name].forEach((item) => prepare(item, name));
const everything = Object.keys(LISTS).flatMap((name) => data[name]);
const projects = distinct([data.current, ...everything.map((item) => item.project)]);

$("#filter").addEventListener("input", (event) => change({ filter: event.target.value }));
$("#project").addEventListener("change", (event) => change({ project: event.target.value, branch: "" }));
$("#branch").addEventListener("change", (event) => change({ branch: event.target.value }));
for (const tab of TABS) tab.addEventListener("click", () => change({ tab: tab.value }));
$("#theme").addEventListener("click", () => {
  place.controls.theme = document.documentElement.classList.toggle("dark") ? "dark" : "light";
  keepPlace();
});
$("main").addEventListener("click", (event) => {
  place.opened.link = event.target.closest("a")?.dataset.key;
  if (place.opened.link) keepPlace();
});
addEventListener("popstate", arrive);
addEventListener("keydown", (event) => {
  if (event.key === "/" && document.activeElement !== $("#filter")) {
    event.preventDefault();
    $("#filter").focus();
  }
});
$("footer").textContent = `As of ${when(data.at)}. Run engram-hook view again to refresh. Press / to filter.`;
arrive();
