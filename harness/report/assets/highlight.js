// Finding phrases in a post. This decides only where a mark goes, never what it says.

const WORD = /[\p{L}\p{N}\p{M}_]+(?:[+#]+(?![\p{L}\p{N}]))?/gu;
const foldCase = (text) => text.normalize("NFKC").toLowerCase().replaceAll("ß", "ss");
const wordsOf = (text) => foldCase(text).match(WORD) ?? [];
const stems = new Map(data.stems);
const stemOf = (word) => stems.get(word) ?? word;
const aliases = new Map(
  (data.aliases ?? []).map(([alias, name]) => [wordsOf(alias).join(" "), wordsOf(name)]));
const longestAlias = largest([...aliases.keys()].map((alias) => alias.split(" ").length));

/** The text's stems with aliases replaced, then as written, each with its characters. */
function tokensOf(text) {
  const found = [...text.matchAll(WORD)], folded = found.map((match) => foldCase(match[0]));
  const tokens = [];
  for (let at = 0, size; at < found.length; at += size) {
    size = Math.max(1, Math.min(longestAlias, found.length - at));
    const key = () => folded.slice(at, at + size).join(" ");
    while (size > 1 && !aliases.has(key())) size--;
    const last = found[at + size - 1], [start, end] = [found[at].index, last.index + last[0].length];
    for (const word of aliases.get(key()) ?? [key()]) tokens.push({ stem: stemOf(word), start, end });
  }
  const written = found.map((match, n) =>
    ({ stem: stemOf(folded[n]), start: match.index, end: match.index + match[0].length }));
  return aliases.size ? [...tokens, {}, ...written] : written;
}

/** Text nodes and <mark>s. Marks are { form, kind, title }; where they overlap, the first wins. */
function highlighted(text, marks) {
  const tokens = tokensOf(text), owner = new Array(text.length).fill(null);
  for (const mark of marks) {
    const wanted = wordsOf(mark.form).map(stemOf);
    for (let at = 0; wanted.length && at + wanted.length <= tokens.length; at++) {
      if (!wanted.every((stem, n) => tokens[at + n].stem === stem)) continue;
      for (let n = tokens[at].start; n < tokens[at + wanted.length - 1].end; n++) owner[n] ??= mark;
    }
  }
  const pieces = [];
  for (let start = 0, end; start < text.length; start = end) {
    for (end = start; end < text.length && owner[end] === owner[start];) end++;
    const piece = text.slice(start, end), mark = owner[start];
    pieces.push(mark ? h("mark", { class: mark.kind, title: mark.title }, piece) : piece);
  }
  return pieces;
}

function postText([title, text], marks) {
  return h("div", { class: "text", dir: "auto", tabindex: text?.length > 900 && 0 },
    title && h("b", {}, highlighted(title, marks)), highlighted(text ?? "", marks));
}

let searchable;
/** A test of whether a post, by number, has the query in its id, title or text. */
function searchFor(query) {
  if (!query) return () => true;
  searchable ??= data.ids.map((id, post) => [id, ...data.texts[post]].join("\n").toLowerCase());
  const wanted = query.toLowerCase();
  return (post) => searchable[post].includes(wanted);
}
