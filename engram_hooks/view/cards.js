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
  for (const each of node.querySelectorAll("a")) Object.assign(each, { target: "_blank", title: each.getAttribute("href") });
  return node;
}

function keyed(node, key) {
  node.dataset.key = key;
  return node;
}

// Its content is made when it is first opened.
function folded(key, label, pattern, content) {
  const node = element("details", "", keyed(element("summary", "", label), key));
  function fill() {
    if (node.open && node.children.length === 1) node.append(markMatches(element("div", "inside", ...content()), pattern));
  }
  node.open = Boolean(place.opened.folds[key]);
  fill();
  node.addEventListener("toggle", () => {
    fill();
    if (!node.isConnected || node.open === Boolean(place.opened.folds[key])) return;
    place.opened.folds[key] = node.open;
    keepPlace();
  });
  return node;
}

function link(item, label) {
  const node = keyed(element("a", "id", label), `link ${item.card}`);
  return Object.assign(node, { href: address({ ...place.controls, card: item.card }), title: "A link to this card" });
}

function command(item, purpose) {
  if (!item.command) return null;
  const code = element("code", "", `${data.program} ${item.command}`);
  const copy = keyed(element("button", "", "Copy"), `copy ${item.card}`);
  copy.onclick = async () => {
    getSelection().selectAllChildren(code);  // for a browser that keeps its clipboard from the page
    await navigator.clipboard.writeText(code.textContent);
    copy.textContent = "Copied";
  };
  copy.onblur = () => (copy.textContent = "Copy");
  return element("div", "facts command", `${purpose}:`, code, copy);
}

const fact = (text, className) => text && element("span", className, text);
const facts = (...items) => element("div", "facts", ...items);
const drift = (files) => Object.entries(files).map(([file, state]) => fact(`${file} ${state}`, "tag warn"));

const revisions = (memory, pattern) => memory.revisions.map((old) => folded(`revision ${memory.ids[0]}.${old.number}`,
  `Revision ${old.number}, replaced (${when(old.at)}): ${old.title}`, pattern, () => [prose(old.html)]));

const section = ({ title, request, lines }) => element("div", "",
  element("h4", "", title), request && element("p", "plain asked", request), element("p", "plain", lines.join("\n")));

function step({ number, html, state, reason }) {
  const remark = state !== "open" && fact([state, reason].filter(Boolean).join(": "), "remark");
  return element("li", state.replace(" ", "-"), fact(`${number}.`, "number"), element("div", "", prose(html), remark));
}

const steps = (item) => item.steps.length > 0 && element("ol", "steps", ...item.steps.map(step));
const whereFrom = (item) => [fact(item.project, "tag"), fact(item.branch, "tag"), fact(when(item.at)), fact(item.host)];

function threadCard(thread) {
  const firstOpen = thread.steps.find((each) => each.state === "open");
  return element("li", "card",
    facts(link(thread, `#${thread.ids[0]}`), ...whereFrom(thread), fact(`session ${thread.session}`), fact(thread.reason, "tag warn"),
      fact(thread.running && "running now", "tag"), fact(thread.scripted && "scripted run")),
    element("h3", "", thread.title),
    ...thread.lines.map((line) => element("p", "line", line)),
    thread.failures.length > 0 && element("pre", "failure", thread.failures.join("\n")),
    steps(thread),
    thread.files.length > 0 && facts(`${thread.files_are}: ${thread.files.join(", ")}`),
    command(thread, firstOpen ? `Close it (or one step, as ${thread.ids[0]}.${firstOpen.number})` : "Close it"));
}

function ruleCard(rule, pattern) {
  return element("li", "card",
    element("p", "line", rule.typed ? `“${rule.title}”` : rule.title),
    facts(link(rule, `#${rule.ids[0]}`), fact(rule.ended && `not in force: ${rule.ended}`, "tag warn"),
      fact(rule.personal ? "all projects" : rule.project), fact(when(rule.at)), fact(rule.typed ? "your words" : "a preference note")),
    rule.html && folded(`text ${rule.card}`, "Text", pattern, () => [prose(rule.html)]),
    ...revisions(rule, pattern),
    command(rule, rule.ended ? "Bring it back" : "Withdraw it"));
}

function sessionCard(session, pattern) {
  const parts = session.parts.map((part) => folded(`part ${part.ids[0]}`, `#${part.ids[0]} ${part.label}`, pattern,
    () => [prose(part.html), ...(part.sections ?? []).map(section), ...revisions(part, pattern)]));
  return element("li", "card",
    facts(link(session, session.session), ...whereFrom(session), fact(session.ending), fact(session.stopped, "tag warn"),
      fact(session.scripted && "scripted run")),
    element("h3", "", session.title),
    steps(session),
    facts(...drift(Object.assign({}, ...session.parts.map((part) => part.drift)))),
    ...parts);
}

function noteCard(note, pattern) {
  const isLong = note.html.length > LONGEST_UNFOLDED;
  return element("li", "card",
    facts(link(note, `#${note.ids[0]}`), fact(note.label, "tag"), fact(note.project), fact(when(note.at)), fact(note.key)),
    element("h3", "", note.title),
    note.promoted && element("p", "line", `Moved to ${note.promoted}`),
    isLong ? folded(`text ${note.card}`, "Text", pattern, () => [prose(note.html)]) : prose(note.html),
    facts(...drift(note.drift)),
    ...revisions(note, pattern));
}
