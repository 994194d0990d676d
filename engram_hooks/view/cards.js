"use strict";
// A card for each kind of item.

const LONGEST_UNFOLDED = 1500;  // characters of a note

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

const drift = (files) => Object.entries(files).map(([file, state]) => fact(`${file} ${state}`, "tag warn"));

const revisions = (memory, terms) => memory.revisions.map((old) => folded(`revision ${memory.ids[0]}.${old.number}`,
  `Revision ${old.number}, written ${when(old.at)}: ${old.title}`, terms, () => [prose(old.text)]));

function step({ number, text, state, reason }) {
  const remark = state !== "open" && fact([state, reason].filter(Boolean).join(": "), "remark");
  return element("li", state.replace(" ", "-"), fact(number, "number"), element("div", "", prose(text), remark));
}

const steps = (item) => item.steps.length > 0 && element("ol", "steps", ...item.steps.map(step));
const whereFrom = (item) =>
  [fact(item.project, "tag"), fact(item.branch, "tag"), fact(`active ${when(item.at)}`), fact(item.host)];
const savedIn = (memory) =>
  [fact(memory.personal ? "all projects" : memory.project), fact(`written ${when(memory.at)}`)];

// A filter or a branch that finds the work need not find its session.
function sessionLink(thread) {
  const node = keyed(element("a", "", `session ${thread.session}`), `session ${thread.card}`);
  const controls = { ...place.controls, filter: "", branch: "", card: `sessions-${thread.ids[0]}` };
  return Object.assign(node, { href: address(controls), title: "The whole session" });
}

function threadCard(thread, terms) {
  const firstOpen = thread.steps.find((each) => each.state === "open");
  return element("li", "card",
    facts(link(thread, `#${thread.ids[0]}`), ...whereFrom(thread), sessionLink(thread), fact(thread.reason, "tag warn"),
      fact(thread.running && "running now", "tag"), fact(thread.scripted && "scripted run")),
    element("h3", "", thread.title),
    steps(thread),
    ...journal(thread, thread.card, terms),
    command(thread, firstOpen ? `Close it (or one step, as ${firstOpen.number})` : "Close it"));
}

function ruleCard(rule, terms) {
  return element("li", "card",
    element("p", "rule", rule.typed ? `“${rule.title}”` : rule.title),
    facts(link(rule, `#${rule.ids[0]}`), fact(rule.ended && `not in force: ${rule.ended}`, "tag warn"),
      ...savedIn(rule), fact(rule.typed ? "your words" : "a preference note")),
    rule.text && folded(`text ${rule.card}`, "Text", terms, () => [prose(rule.text)]),
    ...revisions(rule, terms),
    command(rule, rule.ended ? "Bring it back" : "Withdraw it"));
}

function sessionPart(part, terms) {
  const key = `part ${part.ids[0]}`, count = part.turns?.length;
  let name = `#${part.ids[0]} ${part.label}`;
  if (count) name += count === 1 ? ": 1 turn" : `: ${count} turns`;
  return folded(key, name, terms, () => [prose(part.text), ...journal(part, key, terms), ...revisions(part, terms)]);
}

function sessionCard(session, terms) {
  return element("li", "card",
    facts(link(session, session.session), ...whereFrom(session), fact(session.ending),
      fact(session.stopped && `stopped: ${session.stopped}`, "tag warn"), fact(session.scripted && "scripted run")),
    element("h3", "", session.title),
    steps(session),
    ...journal(session, session.card, terms),
    facts(...drift(Object.assign({}, ...session.parts.map((part) => part.drift)))),
    ...session.parts.map((part) => sessionPart(part, terms)));
}

function noteCard(note, terms) {
  const isLong = note.text.length > LONGEST_UNFOLDED;
  return element("li", "card",
    facts(link(note, `#${note.ids[0]}`), fact(note.label, "tag"), ...savedIn(note), fact(note.key)),
    element("h3", "", note.title),
    note.promoted && element("p", "plain", `Moved to ${note.promoted}`),
    isLong ? folded(`text ${note.card}`, "Text", terms, () => [prose(note.text)]) : prose(note.text),
    facts(...drift(note.drift)),
    ...revisions(note, terms));
}
