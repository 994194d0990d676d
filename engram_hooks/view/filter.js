"use strict";
// What the filter box means, and showing where a text matches.

// Without Latin accents. Unicode does not take these letters apart.
const LETTERS = {
  ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ŧ: "t", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ",
};
function plainLetter(letter) {
  const lower = letter.toLowerCase(), plain = LETTERS[lower];
  if (!plain) return letter;
  return letter === lower ? plain : plain.toUpperCase();
}
const unaccented = (text) => text
  .replace(/[\u00c0-\u024f\u1e00-\u1eff]/g, (letter) => letter.normalize("NFD")[0])
  .replace(/[^\0-\x7f]/g, plainLetter);
const fold = (text) => unaccented(text).toLowerCase();

// Terms are looked for in `folded`. `cased` is as long, and shows where the words of parseJson begin.
function searchable(text) {
  const cased = unaccented(text);
  return { cased, folded: cased.toLowerCase() };
}

// The place in a text for a place in its folded form, where a letter such as ß has become two.
function placeIn(text, foldedPlace) {
  let place = foldedPlace;
  for (const letter of text.matchAll(/[^\0-\x7f]/g)) {
    if (letter.index >= place) break;
    place -= fold(letter[0]).length - 1;
  }
  return place;
}

// Cutting these lets "rotation" find "rotates", and "running" find "run".
const LONG_WORDS_ENDING = /(?<=\p{L}{4})(ations?|aciones|acion|ions?|ando|iendo|[ai]d[oa]s?|[aei]r|[aeoy])$/u;
const ANY_WORDS_ENDING = /(?<=\p{L}{3})(ings?|ies|ied|ed|es|(?<!s)s)$/u;
const ENDING = new RegExp(`${LONG_WORDS_ENDING.source}|${ANY_WORDS_ENDING.source}`, "u");
const root = (word) => word.replace(ENDING, "").replace(/(?<=\p{L}{2}([^\d\Wsl]))\1$/u, "");
const AFTER_A_ROOT = /^(ation|acion|ion|ando|iendo|[ai]d[oa]|[aei]r|ing|i?ed?|[aeoy])?(e?s)?$/;
const AROUND_A_MATCH = 70;

// A script with no capitals has no such edges to go by, so there a word may begin anywhere.
const INSIDE_A_WORD = /(?<=[\p{Lu}\p{Ll}])\p{Ll}|(?<=\p{Lu})\p{Lu}(?!\p{Ll}{2})/uy;
function isInsideAWord(cased, at) {
  INSIDE_A_WORD.lastIndex = at;
  return INSIDE_A_WORD.test(cased);
}

// A term gives the start and the end of each of its matches in a searchable text.

function phraseTerm(phrase) {
  const pattern = new RegExp(phrase.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "\\s+"), "g");
  return function* ({ folded }) {
    for (const match of folded.matchAll(pattern)) yield [match.index, match.index + match[0].length];
  };
}

// It matches a word that begins as it was typed, or that is its root with another ending. So "redi" finds "redirect"
// while it is being typed, and "redis" does not.
function wordTerm(typed) {
  const stem = root(typed);
  const isEnding = (rest) => AFTER_A_ROOT.test(rest) || (rest[0] === stem.at(-1) && AFTER_A_ROOT.test(rest.slice(1)));
  return function* ({ cased, folded }) {
    for (let start = folded.indexOf(stem); start >= 0; start = folded.indexOf(stem, start + 1)) {
      if (isInsideAWord(cased, start)) continue;
      const isAsTyped = folded.startsWith(typed, start);
      let end = start + (isAsTyped ? typed : stem).length;
      while (isInsideAWord(cased, end)) end += 1;
      if (isAsTyped || isEnding(folded.slice(start + stem.length, end))) yield [start, end];
    }
  };
}

const firstMatch = (term, text) => term(text).next().value;

// Every phrase must be there, and so must one of the ids. Of the words, any will do.
function parseQuery(text, stopWords) {
  const pieces = fold(text.normalize("NFC")).split(/["“”]/);
  const phrases = pieces.filter((_, at) => at % 2).map((phrase) => phrase.trim().replace(/\s+/g, " ")).filter(Boolean);
  const loose = pieces.filter((_, at) => at % 2 === 0).join(" ").split(/\s+/).filter(Boolean)
    .map((word) => word.replace(/^[¿¡(]+|[?!,;:.)]+$/g, "") || word);
  const isId = (word) => /^#\d+(\.\d+)?$/.test(word);
  const all = loose.filter((word) => !isId(word));
  const telling = all.filter((word) => !stopWords.includes(word));
  const words = [...new Set(telling.length ? telling : all)];
  const ids = loose.filter(isId).map((id) => parseInt(id.slice(1)));
  return { phrases: phrases.map(phraseTerm), words: words.map(wordTerm), ids };
}

const termsOf = (query) => [...query.phrases, ...query.words];

// All that the filter reads of an item or a part of one. An entry's label is our wording, and a revision is outdated.
function textOf(item) {
  const label = item.kind ? "" : item.label;
  const text = item.kind && item.kind !== "said" ? item.text : withoutMarks(item.text ?? "");
  const inner = [item.steps, item.parts, item.turns, item.entries].flatMap((items) => items ?? []).map(textOf);
  return [item.title, item.key, label, item.session, item.branch, text, ...inner].filter(Boolean).join(" ");
}

// 0 for no match. More of the words is a better one.
function score(item, query) {
  if (query.ids.length && !query.ids.some((id) => item.ids.includes(id))) return 0;
  if (!query.phrases.every((phrase) => firstMatch(phrase, item.searchable))) return 0;
  const found = query.words.filter((word) => firstMatch(word, item.searchable)).length;
  return query.words.length && !query.phrases.length ? found : found + 1;
}

function hasMatch(text, terms) {
  if (!terms.length) return false;
  const within = searchable(text);
  return terms.some((term) => firstMatch(term, within));
}

// In order, with those that overlap joined.
function matchesIn(text, terms) {
  const within = searchable(text), joined = [];
  for (const [start, end] of terms.flatMap((term) => [...term(within)]).sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

function textNodes(node) {
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  return texts;
}

function markMatches(node, terms) {
  if (!terms.length) return node;
  for (const text of textNodes(node).filter((each) => !each.parentElement.closest("mark"))) {
    const matches = matchesIn(text.data, terms).map((match) => match.map((at) => placeIn(text.data, at)));
    for (const [start, end] of matches.reverse()) {
      const matched = text.splitText(start), mark = document.createElement("mark");
      matched.splitText(end - start);
      matched.replaceWith(mark);
      mark.append(matched);
    }
  }
  return node;
}

// The passage around the first phrase or word that the item has and its card does not show.
function hiddenMatch(item, terms, card) {
  if (!terms.length) return "";
  const visible = searchable(textNodes(card).map((text) => text.data).join(" "));
  const unseen = terms.filter((term) => !firstMatch(term, visible));
  const match = unseen.map((term) => firstMatch(term, item.searchable)).find(Boolean);
  if (!match) return "";
  const [start, end] = match.map((at) => placeIn(item.allText, at));
  const before = item.allText.slice(Math.max(0, start - AROUND_A_MATCH), start).replace(/^\S* /, "");
  const rest = item.allText.slice(start, end + AROUND_A_MATCH).replace(/(?<=.{40}) \S*$/, "");
  return `…${before}${rest}…`;
}
