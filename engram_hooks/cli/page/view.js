"use strict";
// Stored text only ever enters the page as text nodes. Lists are drawn a page at a time, and
// folded text when it is opened, so that the size of the store does not show.
const PAGE = 50;
const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const fold = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const when = (at, style) => new Date(at * 1000).toLocaleString(undefined, style);
const MOMENT = { dateStyle: "medium", timeStyle: "short" };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// Headings and **labels** are the only markup that the protocol uses.
function prose(text) {
  const node = element("div", "text");
  text.split(/(^#{1,6} .*$|\*\*[^*\n]{1,60}\*\*)/m).forEach((piece, index) => {
    node.append(index % 2 ? element("strong", "", piece.replace(/^#+ |\*\*/g, "")) : piece);
  });
  return node;
}

function folded(label, content) {
  const node = element("details", "", element("summary", "", label));
  node.addEventListener("toggle", () => node.append(...content()), { once: true });
  return node;
}

const fact = (text, className) => text && element("span", className, text);
const drift = (memory) => Object.entries(memory.drift).map(([file, state]) => fact(`${file} ${state}`, "tag warn"));
const history = (memory) => memory.revisions.map((old) =>
  folded(`Revision ${old.revision}, ${when(old.updated_at, MOMENT)}: ${old.title}`, () => [prose(old.content)]));

function sessionCard(session) {
  const parts = session.parts.map((part) => folded(`#${part.id} ${part.label}`, () => [prose(part.content), ...history(part)]));
  const drifted = { drift: Object.assign({}, ...session.parts.map((part) => part.drift)) };
  return element("li", "card",
    element("div", "facts", fact(session.project, "tag"), fact(session.branch, "tag"),
      fact(when(session.at, { timeStyle: "short" })), fact(session.ending), fact(session.scripted && "scripted run")),
    element("h3", "", session.title),
    session.next && element("div", "next", element("strong", "", "Next steps"), prose(session.next)),
    element("div", "facts", ...drift(drifted)), ...parts);
}

function noteCard(note) {
  const text = note.promoted ? prose(`Moved to ${note.promoted}`) : prose(note.content);
  return element("li", "card",
    element("div", "facts", fact(note.label, "tag"), fact(`#${note.id}`), fact(note.project), fact(when(note.at, MOMENT)), fact(note.key)),
    element("h3", "", note.title),
    note.content.length > 1200 && !note.promoted ? folded("Text", () => [text]) : text,
    element("div", "facts", ...drift(note)), ...history(note));
}

function list(selector, items, card, byDay) {
  const section = $(selector), ol = section.querySelector("ol"), more = section.querySelector(".more");
  let matching = [], drawn = 0, day = "";
  for (const item of items) {
    const memories = (item.parts || [item]).flatMap((m) => [`#${m.id}`, m.label, m.key, m.title, m.content]);
    item.words = fold([item.project, item.branch, item.ending, ...memories].join(" "));
  }
  function drawMore() {
    for (const item of matching.slice(drawn, drawn += PAGE)) {
      const itsDay = byDay && when(item.at, { dateStyle: "full" });
      if (itsDay && itsDay !== day) ol.append(element("li", "day", day = itsDay));
      ol.append(card(item));
    }
    more.hidden = drawn >= matching.length;
  }
  more.addEventListener("click", drawMore);
  return (keep) => {
    [matching, drawn, day] = [items.filter(keep), 0, ""];
    section.querySelector(".count").textContent = `${matching.length} of ${items.length}`;
    ol.replaceChildren(...(matching.length ? [] : [element("li", "empty", items.length ? "Nothing matches." : "Nothing yet.")]));
    drawMore();
  };
}

function offer(select, everything, values) {
  const options = [...new Set(values)].filter(Boolean).sort().map((value) => new Option(value, value));
  select.replaceChildren(new Option(everything, ""), ...options);
}

const drawSessions = list("#sessions", data.sessions, sessionCard, true);
const drawNotes = list("#notes", data.notes, noteCard, false);
const inProject = (item) => !$("#project").value || item.project === $("#project").value || item.personal;

function draw() {
  const words = fold($("#filter").value).split(/\s+/).filter(Boolean), branch = $("#branch").value;
  const matches = (item) => inProject(item) && words.every((word) => item.words.includes(word));
  drawSessions((session) => matches(session) && (!branch || session.branch === branch));
  drawNotes(matches);
}

function chooseProject() {
  offer($("#branch"), "All branches", data.sessions.filter(inProject).map((session) => session.branch));
  draw();
}

offer($("#project"), "All projects", [data.current, ...[...data.sessions, ...data.notes].map((item) => item.project)]);
$("#project").value = data.current;
$("#project").addEventListener("change", chooseProject);
$("#branch").addEventListener("change", draw);
$("#filter").addEventListener("input", draw);
$("#theme").addEventListener("click", () => document.documentElement.classList.toggle("dark"));
document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && document.activeElement !== $("#filter")) {
    event.preventDefault();
    $("#filter").focus();
  }
});
$("footer").textContent = `As of ${when(data.at, MOMENT)}. Run engram-hook view again to refresh.`;
chooseProject();
