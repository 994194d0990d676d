"use strict";
// What the filter box means, and showing where a text matches.

// Lower case without Latin accents. Unicode does not take these letters apart.
const LETTERS = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ŧ: "t", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ" };
const plainLetter = (letter) => LETTERS[letter] ?? letter;
const fold = (text) => text
  .replace(/[\u00c0-\u024f\u1e00-\u1eff]/g, (letter) => letter.normalize("NFD")[0])
  .toLowerCase()
  .replace(/[^\0-\x7f]/g, plainLetter);

// For each place in the folded text, and for its end, the place in the original.
const placesIn = (text) => [...text.split("").flatMap((unit, at) => Array(fold(unit).length).fill(at)), text.length];

// Cutting these lets "rotation" find "rotates", and "running" find "run".
const ENDING = /(?<=\p{L}{4})(ations?|aciones|acion|ions?|ando|iendo|[ai]d[oa]s?|[aei]r|[aeoy])$|(?<=\p{L}{3})(ings?|ies|ied|ed|es|(?<!s)s)$/u;
const root = (word) => word.replace(ENDING, "").replace(/(?<=\p{L}{2}([^\d\Wsl]))\1$/u, "");
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
const AROUND_A_MATCH = 70;

const withoutTags = (html) => html.replace(/<a href="([^"]*)"[^>]*>|<[^>]*>/g, (_, address) => address ? `${address} ` : "")
  .replace(/&\w+;/g, (entity) => ENTITIES[entity]);

// Every phrase must be there, and so must one of the ids. Of the words, any will do.
function parseQuery(text, stopWords) {
  const pieces = fold(text.normalize("NFC")).split(/["“”]/);
  const phrases = pieces.filter((_, at) => at % 2).map((phrase) => phrase.trim().replace(/\s+/g, " ")).filter(Boolean);
  const loose = pieces.filter((_, at) => at % 2 === 0).join(" ").split(/\s+/).filter(Boolean)
    .map((word) => word.replace(/^[¿¡(]+|[?!,;:.)]+$/g, "") || word);
  const isId = (word) => /^#\d+(\.\d+)?$/.test(word);
  const all = loose.filter((word) => !isId(word));
  const telling = all.filter((word) => !stopWords.includes(word));
  const words = [...new Set((telling.length ? telling : all).map(root))];
  return { phrases, words, ids: loose.filter(isId).map((id) => parseInt(id.slice(1))) };
}

const literally = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
// A short word counts only at the start of one: "rate" is not in "strategy", but "invoice" is in "parseInvoice".
const wordPattern = (word) => (/^[a-z]{1,4}$/.test(word) ? `(?<![a-z])${word}` : literally(word));

// 0 for no match. More of the words is a better one.
function score(item, query) {
  if (query.ids.length && !query.ids.some((id) => item.ids.includes(id))) return 0;
  if (!query.phrases.every((phrase) => item.folded.includes(phrase))) return 0;
  const found = query.words.filter((word) => item.folded.match(wordPattern(word))).length;
  return query.words.length && !query.phrases.length ? found : found + 1;
}

function patternOf(query) {
  const phrases = query.phrases.map((phrase) => literally(phrase).replaceAll(" ", "\\s+"));
  const parts = [...phrases, ...query.words.map((word) => `${wordPattern(word)}[a-z]{0,8}`)];
  return parts.length ? new RegExp(parts.join("|"), "g") : null;
}

function markMatches(node, pattern) {
  if (!pattern) return node;
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const matches = [...fold(text.data).matchAll(pattern)], places = matches.length ? placesIn(text.data) : [];
    for (const match of matches.reverse()) {
      const matched = text.splitText(places[match.index]), mark = document.createElement("mark");
      matched.splitText(places[match.index + match[0].length] - places[match.index]);
      matched.replaceWith(mark);
      mark.append(matched);
    }
  }
  return node;
}

// The passage around the first phrase or word that the item has and its card does not show.
function hiddenMatch(item, query, shown) {
  const visible = fold(shown);
  const patterns = [...query.phrases.map(literally), ...query.words.map(wordPattern)];
  const match = patterns.filter((each) => !visible.match(each)).map((each) => item.folded.match(each)).find(Boolean);
  if (!match) return "";
  const at = placesIn(item.text)[match.index];
  const before = item.text.slice(Math.max(0, at - AROUND_A_MATCH), at).replace(/^\S* /, "");
  const rest = item.text.slice(at, at + match[0].length + AROUND_A_MATCH).replace(/(?<=.{40}) \S*$/, "");
  return `…${before}${rest}…`;
}
