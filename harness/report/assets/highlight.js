// Finding phrases in a post. This decides only where a mark goes, never what it says.

// In a script with no spaces between words, each character is a token, as in harness/text/normal.py.
const UNSPACED = "\\u0e00-\\u0fff\\u1000-\\u109f\\u1780-\\u17d3\\u3005\\u3041-\\u30fa\\u30fc-\\u30ff\\u3400-\\u9fff" +
  "\\uac00-\\ud7a3\\u{20000}-\\u{3ffff}";
const LETTER = `(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}_]`;
const EXPONENT = "(?<=\\d)[⁰¹²³⁴-⁹]"; // It starts a word, since the normal form of 10² is 10^2.
const WORD = new RegExp(
  `[${UNSPACED}]|${LETTER}(?:(?!${EXPONENT})${LETTER})*(?:[+#]+(?![\\p{L}\\p{N}]))?`, "gu");
const foldCase = (text) => text.replace(/(?<=\d)(?=[₀-₉])/g, "_").normalize("NFKC")
  .toLocaleLowerCase(data.language ?? "en").replaceAll("ß", "ss").replaceAll("i\u0307", "i");
const wordsOf = (text) => foldCase(text).match(WORD) ?? [];
const stems = new Map(data.stems);
const stemOf = (word) => stems.get(word) ?? word;
const aliases = new Map(
  (data.aliases ?? []).map(([alias, name]) => [wordsOf(alias).join(" "), wordsOf(name)]));
const longestAlias = largest([...aliases.keys()].map((alias) => alias.split(" ").length));

/** The text's stems with aliases replaced, then as written, each with its characters. */
function tokensOf(text) {
  const matches = [...text.matchAll(WORD)], folded = matches.map((match) => foldCase(match[0]));
  const tokens = [];
  for (let at = 0, size; at < matches.length; at += size) {
    size = Math.max(1, Math.min(longestAlias, matches.length - at));
    const key = () => folded.slice(at, at + size).join(" ");
    while (size > 1 && !aliases.has(key())) size--;
    const last = matches[at + size - 1], [start, end] = [matches[at].index, last.index + last[0].length];
    for (const word of aliases.get(key()) ?? [key()]) tokens.push({ stem: stemOf(word), start, end });
  }
  const written = matches.map((match, n) =>
    ({ stem: stemOf(folded[n]), start: match.index, end: match.index + match[0].length }));
  return aliases.size ? [...tokens, {}, ...written] : written;
}

/** Text nodes and <mark>s. Marks are { form, kind, title }; where they overlap, the first wins.
 *  One with a `span` goes there alone. Spans count code points, and `text` starts at `offset`. */
function highlighted(text, marks, offset = 0) {
  const tokens = tokensOf(text), owner = new Array(text.length).fill(null), characters = [...text];
  for (const mark of marks) {
    if (mark.span) {
      const [start, end] = mark.span.map((at) => characters.slice(0, Math.max(0, at - offset)).join("").length);
      for (let n = start; n < end; n++) owner[n] ??= mark;
      continue;
    }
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
    title && h("b", {}, highlighted(title, marks, [...text].length + 1)), highlighted(text ?? "", marks));
}

let searchable;
/** A test of whether a post, by number, has the query in its id, title or text. */
function searchFor(query) {
  if (!query) return () => true;
  searchable ??= data.ids.map((id, post) => [id, ...data.texts[post]].join("\n").toLowerCase());
  const wanted = query.toLowerCase();
  return (post) => searchable[post].includes(wanted);
}
