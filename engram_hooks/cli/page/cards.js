"use strict";
// A card for each kind of item. Stored text enters the page as text nodes, or as the HTML that markup.py made of it.

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const LONGEST_UNFOLDED = 1500;
const when = (at) => MOMENT.format(at * 1000);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function prose(html) {
  const node = element("div", "text");
  node.innerHTML = html;
  for (const link of node.querySelectorAll("a")) Object.assign(link, { target: "_blank", title: link.getAttribute("href") });
  return node;
}

// Its content is made when it is first opened.
function folded(label, pattern, content) {
  const node = element("details", "", element("summary", "", label));
  const fill = () => node.append(markMatches(element("div", "inside", ...content()), pattern));
  node.addEventListener("toggle", fill, { once: true });
  return node;
}

const fact = (text, className) => text && element("span", className, text);
const facts = (...items) => element("div", "facts", ...items);
const drift = (files) => Object.entries(files).map(([file, state]) => fact(`${file} ${state}`, "tag warn"));

const revisions = (memory, pattern) => memory.revisions.map((old) =>
  folded(`Revision ${old.number}, ${when(old.at)}: ${old.title}`, pattern, () => [prose(old.html)]));

const turn = ({ number, request, html }) =>
  element("div", "turn", element("p", "asked", `Turn ${number}: ${request}`), prose(html));

function step({ number, html, state, reason }) {
  const remark = state !== "open" && fact([state, reason].filter(Boolean).join(": "), "remark");
  return element("li", state.replace(" ", "-"), fact(`${number}.`, "number"), element("div", "", prose(html), remark));
}

const steps = (item) => item.steps.length > 0 && element("ol", "steps", ...item.steps.map(step));
const place = (item) => [fact(item.project, "tag"), fact(item.branch, "tag"), fact(when(item.at)),
  fact(`${item.host} session ${item.session}`.trim())];

function threadCard(thread) {
  return element("li", "card",
    facts(fact(`#${thread.ids[0]}`, "id"), ...place(thread), fact(thread.reason, "tag warn"),
      fact(thread.running && "running now", "tag"), fact(thread.scripted && "scripted run")),
    element("h3", "", thread.title),
    ...thread.lines.map((line) => element("p", "line", line)),
    thread.failures.length > 0 && element("pre", "failure", thread.failures.join("\n")),
    steps(thread));
}

function instructionCard(instruction) {
  return element("li", "card",
    element("p", "line", instruction.typed ? `“${instruction.title}”` : instruction.title),
    facts(fact(`#${instruction.ids[0]}`, "id"), fact(instruction.project), fact(when(instruction.at)),
      fact(instruction.typed ? "your words" : "the model's account")));
}

function sessionCard(session, pattern) {
  const parts = session.parts.map((part) => folded(`#${part.ids[0]} ${part.label}`, pattern,
    () => [prose(part.html), ...part.turns.map(turn), ...revisions(part, pattern)]));
  return element("li", "card",
    facts(...place(session), fact(session.ending), fact(session.stopped, "tag warn"), fact(session.scripted && "scripted run")),
    element("h3", "", session.title),
    steps(session),
    facts(...drift(Object.assign({}, ...session.parts.map((part) => part.drift)))),
    ...parts);
}

function noteCard(note, pattern) {
  const isLong = note.html.length > LONGEST_UNFOLDED;
  return element("li", "card",
    facts(fact(`#${note.ids[0]}`, "id"), fact(note.label, "tag"), fact(note.project), fact(when(note.at)), fact(note.key)),
    element("h3", "", note.title),
    note.promoted && element("p", "line", `Moved to ${note.promoted}`),
    isLong ? folded("Text", pattern, () => [prose(note.html)]) : prose(note.html),
    facts(...drift(note.drift)),
    ...revisions(note, pattern));
}
