"use strict";
// Laying out a stored text. People and models write code, diffs and output with no fence around them, which Markdown
// would swallow or renumber. So each line stays a line, and keeps its characters. The only marks that are not shown
// are those of a closed fence, a whole table, `code` and **bold**. Nothing is ever read as HTML.

const CODE = /(?<![`\\])(?<ticks>`{1,2})(?<code>[^`\n](?:.*?[^`\n])??)\k<ticks>(?!`)/u;
// Not the stars of 2**10, f(**kwargs) or src/**/*.py.
const BOLD = /(?<![^\s(“"])\*\*(?<bold>[^\s*/),](?:[^*\n]|\*(?!\*))*)(?<![\s(/])\*\*(?![^\s.,:;!?)”"—])/u;
const ADDRESS = /(?<url>\bhttps?:\/\/(?:[^\s<>()[\]"'`*]|\(\w*\))*(?:[\w/]|\(\w*\)))/u;
const INLINE = new RegExp([CODE, BOLD, ADDRESS].map((each) => each.source).join("|"), "gu");
const FENCE = /^\s*(`{3,}|~{3,})[\w+#.-]*\s*$/;
const HEADING = /^#{1,6} /;
const MARGIN = /^ *(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)]) +)?/;  // what a wrapped line hangs from
const TABLE_RULE = /^\s*:?-+:?\s*$/;
const COLUMNS = /[^\s.!?](?: {2,}|\t)\S|[\u2500-\u257f]|^\s*[|+].*[|+]\s*$/;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// As the page shows it, so that a phrase is found across the marks.
const withoutMarks = (text) => text.replace(INLINE, (...match) => {
  const { code, bold, url } = match.at(-1);
  return code ?? url ?? withoutMarks(bold);
});

function inline(text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    const { code, bold, url } = match.groups;
    nodes.push(text.slice(end, match.index));
    if (code) nodes.push(element("code", "", code));
    if (bold) nodes.push(element("strong", "", ...inline(bold)));
    if (url) nodes.push(Object.assign(element("a", "", url), { href: url, target: "_blank" }));
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

function textLine(line) {
  const [margin] = line.match(MARGIN);
  const node = element("div", HEADING.test(line) ? "line heading" : "line",
    margin && element("span", "margin", margin), ...inline(line.slice(margin.length)));
  node.style.setProperty("--margin", margin.length);
  return node;
}

const preformatted = (lines) => element("pre", "", lines.join("\n"));
const cellsOf = (row) => row.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);

// The index of the first line from `start` on that fails the test.
function endOfRun(lines, start, test) {
  let end = start;
  while (end < lines.length && test(lines[end])) end += 1;
  return end;
}

// Each kind of block gives its node and the index of the line after it, or null if none begins at `start`.

function fencedBlock(lines, start) {
  const fence = lines[start].match(FENCE)?.[1];
  if (!fence) return null;
  const closing = new RegExp(`^\\s*${fence}+\\s*$`);
  const end = endOfRun(lines, start + 1, (line) => !closing.test(line));
  if (end === lines.length) return { node: preformatted(lines.slice(start)), end };
  return { node: preformatted(lines.slice(start + 1, end)), end: end + 1 };
}

function tableBlock(lines, start) {
  const isRow = (line) => line.includes("|");
  const second = lines[start + 1] ?? "", rules = cellsOf(second);
  if (!isRow(lines[start]) || !isRow(second) || !rules.every((rule) => TABLE_RULE.test(rule))) return null;
  const end = endOfRun(lines, start, isRow), own = lines.slice(start, end);
  const [head, , ...body] = own.map(cellsOf);
  // A bar inside a cell, as in `a | b`, cannot be told from the bars between cells.
  if ([head, ...body].some((cells) => cells.length !== rules.length)) return { node: preformatted(own), end };
  const alignments = rules.map((rule) => (/:-+:/.test(rule) && "center") || (/-:/.test(rule) && "right"));
  const row = (tag, cells) =>
    element("tr", "", ...cells.map((cell, at) => element(tag, alignments[at], ...inline(cell.trim()))));
  return { node: element("table", "", row("th", head), ...body.map((cells) => row("td", cells))), end };
}

// Lines that were set in columns with spaces or drawn boxes need a fixed font, and must not wrap.
function paragraphBlock(lines, start) {
  let end = start + 1;
  while (end < lines.length && lines[end].trim() && !fencedBlock(lines, end) && !tableBlock(lines, end)) end += 1;
  const own = lines.slice(start, end), inColumns = own.filter((line) => COLUMNS.test(line)).length;
  if (inColumns >= 2 && inColumns * 2 >= own.length) return { node: preformatted(own), end };
  return { node: element("div", "paragraph", ...own.map(textLine)), end };
}

function blocksOf(text) {
  const lines = text.split(/\r?\n/), isBlank = (line) => !line.trim(), nodes = [];
  let start = endOfRun(lines, 0, isBlank);
  while (start < lines.length) {
    const { node, end } = fencedBlock(lines, start) ?? tableBlock(lines, start) ?? paragraphBlock(lines, start);
    nodes.push(node);
    start = endOfRun(lines, end, isBlank);
  }
  return nodes;
}

const prose = (text) => element("div", "text", ...blocksOf(text));
