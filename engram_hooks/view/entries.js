"use strict";
// What a card has inside it: folds, turns, and the entries that entries.py makes. `terms` are the filter's.

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const OPENING = 600;  // characters of a long text that are in view, besides its last block
const when = (at) => MOMENT.format(at * 1000);
const fact = (text, className) => text && element("span", className, text);
const facts = (...items) => element("div", "facts", ...items);

function keyed(node, key) {
  node.dataset.key = key;
  return node;
}

// Its content is made when it is first opened.
function folded(key, label, terms, content, startsOpen = false) {
  const node = element("details", "", keyed(element("summary", "", label), key));
  const isKeptOpen = () => place.opened.folds[key] ?? startsOpen;
  function fill() {
    if (!node.open || node.children.length > 1) return;
    node.append(markMatches(element("div", "inside", ...content()), terms));
  }
  node.open = isKeptOpen();
  fill();
  node.addEventListener("toggle", () => {
    fill();
    if (!node.isConnected || node.open === isKeptOpen()) return;
    place.opened.folds[key] = node.open;
    keepPlace();
  });
  return node;
}

// The middle of a long text is folded. Its end stays in view, since an answer closes with its outcome or its question.
function bothEnds(text, key, terms) {
  const blocks = blocksOf(text), lengthOf = (nodes) => nodes.reduce((sum, node) => sum + node.textContent.length, 0);
  let shown = 1;
  while (shown < blocks.length && lengthOf(blocks.slice(0, shown + 1)) <= OPENING) shown += 1;
  const middle = blocks.slice(shown, -1);
  if (lengthOf(middle) < OPENING) return element("div", "text", ...blocks);
  const label = `${lengthOf(middle).toLocaleString()} more characters`;
  const isMatch = hasMatch(middle.flatMap(textNodes).map((node) => node.data).join(" "), terms);
  const rest = folded(key, label, terms, () => [element("div", "text", ...middle)], isMatch);
  return element("div", "text", ...blocks.slice(0, shown), rest, blocks.at(-1));
}

// A fold that hides a match starts open.
const ENTRIES = {
  said({ label, text }, key, terms) {
    if (!label) return prose(text);
    const className = label === "Person" ? "said person" : "said";
    return element("div", className, element("div", "label", label), bothEnds(text, key, terms));
  },
  plain: ({ text }) => element("p", "plain", text),
  action: ({ text }) => element("p", "plain action", text),
  failure: ({ text }) => element("pre", "failure", text),
  fold: (entry, key, terms) =>
    folded(key, entry.label, terms, () => entriesOf(entry, key, terms), hasMatch(textOf(entry), terms)),
};

const entriesOf = (item, key, terms) =>
  (item.entries ?? []).map((entry, at) => ENTRIES[entry.kind](entry, `${key}.${at}`, terms));

function turnBlock(turn, key, terms) {
  return element("div", "turn",
    turn.number > 0 && facts(`Turn ${turn.number}, begun ${when(turn.at)}`),
    ...entriesOf(turn, `${key} turn ${turn.number}`, terms),
    turn.ending && element("p", "ending", turn.ending));
}

// An item's turns, and the entries that follow them.
const journal = (item, key, terms) =>
  [...(item.turns ?? []).map((turn) => turnBlock(turn, key, terms)), ...entriesOf(item, key, terms)];
