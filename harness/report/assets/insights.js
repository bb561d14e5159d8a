// The page of `harness insights`.

const themeKey = (theme) => theme ?? "none";
const themeName = (theme) => theme ?? "no theme";
const share = (value) => (value == null ? "–" : `${(100 * value).toFixed(1)}%`);
const ofTheme = (theme) => (data.themed ? themeKey(theme) : null);
const phraseLink = (phrase, theme) => link(phrase, { phrase, theme: ofTheme(theme) });
const themeColumn = (heading, key) => (data.themed ? [[heading, (row) => themeName(row[key])]] : []);
const PHRASE_COLUMNS = [["Phrase", (row) => phraseLink(row.phrase, row.theme)], ...themeColumn("Theme", "theme")];
const postsColumn = (filters) => ["Posts", (row) => link(whole(row.posts), filters(row)), true];
const MEASURES = [
  ["Expected", (row) => fixed(row.expected, 1), true],
  ["NPMI", (row) => fixed(row.npmi, 2), true],
  ["G²", (row) => fixed(row.g2, 1), true],
];
const ABOUT_MEASURES = "Expected is the count if the two were independent. NPMI is 0 then, and 1 " +
  "if they always come together. G² is the weight of the evidence.";
const ABOUT_P = "p allows for every pair that could have been listed: above 0.05, a pair may be chance.";

const namedThemes = data.themes.filter((row) => row.theme);
const RAW = data.extracted ? "uncorrected " : "";
const SHARE = data.extracted ? "Uncorrected share" : "Share";
const FEW_POSTS = 30; // A period with fewer posts is drawn in grey.

const bars = (rows, name, filters, width) => barChart(
  rows.map((row) => ({ name: name(row), value: row.posts, text: whole(row.posts), filters: filters(row) })),
  "posts", null, width);

const subjectOf = (row) => row.phrase ?? row.theme;
const points = (value) => (value == null ? "–" : `${value > 0 ? "+" : ""}${(100 * value).toFixed(1)}`);
const range = (row, format) => (row.low == null ? "–" : `${format(row.low)} to ${format(row.high)}`);

/** A dot and a line show each estimate and its interval. A ring shows the uncorrected share. */
function prevalenceChart(rows, name) {
  const left = margin(rows.map(name), 300), right = WIDE - 290, bottom = 30 * rows.length + 4;
  const x = scale(100 * largest(rows.flatMap((row) => [row.high, row.extracted])), left, right);
  const mark = (value, y, look) => value != null && s("circle", { cx: x(100 * value), cy: y, r: 5, ...look });
  return drawing(WIDE, bottom + 42, bottomAxis(x, 0, bottom, "% of posts"), rows.map((row, n) => {
    const y = 30 * n + 17;
    return [
      svgText(0, y, fitted(name(row), left - 14)),
      row.low != null && line(x(100 * row.low), y, x(100 * row.high), y, { stroke: ACCENT, "stroke-width": 2 }),
      mark(row.estimate, y, { fill: ACCENT }),
      mark(row.extracted, y, { fill: "none", stroke: SOFT, "stroke-width": 1.5 }),
      svgText(right + 58, y, share(row.estimate), { ...END, "font-weight": "bold" }),
      svgText(right + 68, y, range(row, share), { fill: SOFT }),
      svgText(WIDE, y, `uncorrected ${share(row.extracted)}`, { ...END, ...SMALL })];
  }));
}

function prevalence() {
  const about = "The dot is the corrected estimate, the line its 95% interval, and the ring the uncorrected share.";
  const overall = data.prevalence.filter((row) => !row.group);
  const subgroups = (subject) => data.prevalence.filter((row) =>
    row.group && row.phrase === subject.phrase && row.theme === subject.theme);
  const estimates = (format) => [
    ["Uncorrected", (row) => format(row.extracted), true], ["Estimate", (row) => format(row.estimate), true],
    ["95% interval", (row) => range(row, format), true]];
  const hasGroups = overall.length < data.prevalence.length;
  return [
    figure("Share of all posts", about, prevalenceChart(overall, subjectOf)),
    hasGroups && h("div", { class: "card" }, chooser("Subgroups of ", "subgroups", overall.map(subjectOf), (n) =>
      figure(subjectOf(overall[n]), about, prevalenceChart(subgroups(overall[n]), (row) => row.group)))),
    data.differences.length > 0 && folded("Differences between subgroups, in points", () => table([
      ["Of", subjectOf], ["Subgroup", (row) => row.a], ["Less", (row) => row.b], ...estimates(points),
    ], data.differences)),
    folded("The estimates, and the labels behind them", () => table([
      ["Of", subjectOf], ...(hasGroups ? [["Subgroup", (row) => row.group ?? "(all)"]] : []),
      ["Posts", (row) => whole(row.posts), true], ["Labelled", (row) => whole(row.labelled), true],
      ["Positive", (row) => whole(row.positive), true], ...estimates(share),
      ...("more_labels" in overall[0] ? [["More labels", (row) => whole(row.more_labels), true]] : []),
    ], data.prevalence)),
  ];
}

function frequencies() {
  const chart = (theme, rows, width) => figure(
    data.themed ? themeName(theme.theme) : "Commonest phrases",
    `${counted(theme.phrases, "phrase")}, in ${counted(theme.posts, "post")} (${percent(theme.share)}${data.extracted ? ", uncorrected" : ""}).`,
    bars(rows, (row) => row.phrase, (row) => ({ phrase: row.phrase, theme: ofTheme(row.theme) }), width));
  return [
    data.themed && figure("Posts by theme", "A post counts under each theme that it has a phrase of.",
      bars(namedThemes, (row) => row.theme, (row) => ({ theme: row.theme }))),
    h("div", { class: "pair" },
      data.themes.map((theme, n) => chart(theme, data.phrases[n], data.themes.length > 1 ? HALF : WIDE))),
    folded(`The ${counted(data.commonest.length, "commonest phrase")}`, () => table([
      ...PHRASE_COLUMNS, ["Posts", (row) => whole(row.posts), true], [SHARE, (row) => share(row.share), true],
    ], data.commonest)),
  ];
}

function themeGrid() {
  const themes = namedThemes.map((row) => row.theme);
  const pairOf = (a, b) => data.theme_pairs.find((row) =>
    (row.theme_a === a && row.theme_b === b) || (row.theme_a === b && row.theme_b === a));
  const most = largest(data.theme_pairs.map((row) => row.posts)) || 1;
  return figure("Themes together",
    "Posts with both themes, and their NPMI. On the diagonal, posts with two phrases of the theme.",
    gridChart(themes, themes, (row, column) => {
      const [a, b] = [themes[row], themes[column]], pair = pairOf(a, b);
      return pair?.posts ? {
        shade: pair.posts / most, text: whole(pair.posts), note: pair.npmi == null ? null : fixed(pair.npmi, 2),
        title: `${a} with ${b}`, filters: { theme: a, also: b },
      } : null;
    }));
}

function cooccurrence() {
  const titles = data.themed ? ["Commonest pairs within a theme", "Commonest pairs across themes"] : ["Commonest pairs"];
  return [
    data.themed && themeGrid(),
    [...titles, "Strongest associations, each phrase once"].map((title, n) => figure(title,
      n < titles.length ? ABOUT_MEASURES : `${ABOUT_MEASURES} ${ABOUT_P}`, table([
      ["Phrase", (row) => phraseLink(row.a, row.theme_a)], ...themeColumn("Theme", "theme_a"),
      ["With", (row) => phraseLink(row.b, row.theme_b)], ...themeColumn("Theme", "theme_b"),
      postsColumn((row) => ({ phrase: row.a, theme: ofTheme(row.theme_a), with: row.b, also: ofTheme(row.theme_b) })), ...MEASURES,
      ...(n < titles.length ? [] : [["p", (row) => (row.p < 0.001 ? "<0.001" : fixed(row.p)), true]]),
    ], data.pairs[n]))),
  ];
}

function companions() {
  const options = data.companions.map(([phrase]) => phrase);
  return h("div", { class: "card" }, chooser("What goes with ", "companions", options, (n) => {
    const [phrase, rows] = data.companions[n];
    return h("div", {}, h("p", { class: "soft" }, "In the posts with ", link(phrase, { phrase }), ":"), table([
      ...PHRASE_COLUMNS, postsColumn((row) => ({ phrase, with: row.phrase, also: ofTheme(row.theme) })),
      [SHARE, (row) => share(row.share), true], ...MEASURES,
    ], rows));
  }));
}

function rare() {
  const chips = (rows) => h("ul", { class: "phrases" }, rows.map((row) =>
    h("li", { class: "plain" }, phraseLink(row.phrase, row.theme))));
  const listed = new Set(data.rare.flat().map((row) => row.phrase)).size;
  return [
    h("p", { class: "soft" }, `${counted(data.rare_count, "phrase")} in at most ${counted(data.rare_posts, "post")}.`,
      listed < data.rare_count && ` ${whole(listed)} are listed; --table rare gives them all.`),
    data.rare.map((rows, n) => rows.length > 0 && h("div", { class: "card" },
      data.themed && h("h3", {}, themeName(data.themes[n].theme)), chips(rows))),
  ];
}

function trendChart(rows) {
  const bottom = 120, left = 44, step = (HALF - left - 10) / rows.length;
  const y = scale(100 * largest(rows.flatMap((row) => [row.share, row.high])), bottom, 10);
  const labelled = Math.ceil(rows.length / 5);
  return drawing(HALF, bottom + 24,
    y.ticks.map((tick) => [line(left, y(tick), HALF - 10, y(tick)), svgText(left - 6, y(tick), `${tick}%`, { ...END, ...SMALL })]),
    rows.map((row, n) => [
      n % labelled === 0 && svgText(left + step * (n + 0.5), bottom + 14, row.period, { ...MIDDLE, ...SMALL }),
      row.posts > 0 && leadingTo({ phrase: row.phrase, theme: ofTheme(row.theme), period: row.period },
        `${row.period}: ${whole(row.posts)} of ${counted(row.of, "post")}`,
        s("rect", { x: left + step * (n + 0.1), y: y(100 * row.share), width: 0.8 * step,
          height: bottom - y(100 * row.share), fill: row.of < FEW_POSTS ? GRID : "#7ba3d0" })),
      row.low != null && band(row, left + step * n, step, y)]));
}

/** Draws one period's interval, with a line at its estimate. Clicks pass through to the bar. */
const band = (row, x, width, y) => s("g", { class: "band", "pointer-events": "none" },
  s("rect", { x, width, y: y(100 * row.high), height: y(100 * row.low) - y(100 * row.high),
    fill: "#e8a33d", "fill-opacity": 0.35 }),
  row.estimate != null &&
    line(x, y(100 * row.estimate), x + width, y(100 * row.estimate), { stroke: "#8a4b00", "stroke-width": 2 }));

function trends() {
  const size = data.periods.length, turn = data.changes[0]?.turn;
  const series = Array.from({ length: data.trends.length / size }, (_, n) => data.trends.slice(n * size, (n + 1) * size));
  return [
    h("div", { class: "pair" }, series.map((rows) => figure(
      rows[0].phrase ?? `Theme: ${rows[0].theme}`,
      `Bars are the ${RAW}share of each period's posts; grey where there are under ${FEW_POSTS}.` +
        (rows[0].low == null ? "" : " The line is the corrected estimate, in its 95% band."),
      trendChart(rows)))),
    turn && figure("Clearest changes", `The ${RAW}shares of the posts before ${turn}, and since.`, table([
      ...PHRASE_COLUMNS, ["Before", (row) => share(row.share_before), true], ["Since", (row) => share(row.share_since), true],
      MEASURES[2],
    ], data.changes)),
  ];
}

/** A post's phrases, each as [phrase, theme, posts in the whole corpus]. */
const phrasesOf = (post) =>
  data.mentions.slice(data.starts[post], data.starts[post + 1]).map((n) => data.vocabulary[n]);
const plain = (phrase) => foldCase(phrase ?? "").replace(/[\s-]+/g, " ").trim();
const isAsked = (phrase, state) => [state.phrase, state.with].some((asked) => asked === phrase || plain(asked) === phrase);

/** Each side of the filter that is set must be met by a phrase of its own. */
function findPosts({ search, period, phrase, theme, with: other, also }) {
  const sides = [[phrase, theme], [other, also]].filter((side) => side.some(Boolean)).map(([asked, name]) => {
    const spellings = [asked, plain(asked)];
    return ([form, itsTheme]) => (!asked || spellings.includes(form)) && (!name || themeKey(itsTheme) === name);
  });
  const items = [...data.ids.keys()].filter(searchFor(search)).filter((post) => {
    const phrases = phrasesOf(post), bySide = sides.map((fits) => phrases.filter(fits));
    return (!period || data.periods[data.period_of[post]] === period) &&
      bySide.every((fitting) => fitting.length) && new Set(bySide.flat().map(([form]) => form)).size >= sides.length;
  });
  const part = data.ids.length < data.size ? ` of the ${whole(data.ids.length)} in this page` : "";
  return { items, summary: counted(items.length, "post") + part };
}

function drawPost(post, state) {
  const phrases = phrasesOf(post), asked = phrases.filter(([phrase]) => isAsked(phrase, state));
  const marks = [...asked, ...phrases].map(([form, theme]) =>
    ({ form, title: theme, kind: isAsked(form, state) ? "hit" : "plain" }));
  return h("article", {},
    h("h3", {}, `Post ${data.ids[post]} `, h("span", { class: "soft" }, data.periods[data.period_of[post]])),
    postText(data.texts[post], marks),
    h("ul", { class: "phrases" }, phrases.map(([phrase, theme, posts]) =>
      h("li", { class: isAsked(phrase, state) ? "hit" : "plain" }, phraseLink(phrase, theme), " ",
        h("small", {}, [theme, counted(posts, "post")].filter(Boolean).join(" · "))))));
}

const anyOf = (name, options) => choice(name, [["", "Any"], ...options]);
const themesInPage = new Set([...data.themes.map((row) => row.theme), ...data.vocabulary.map(([, theme]) => theme)]);
const themeField = (label, name) =>
  data.themed && { [label]: anyOf(name, [...themesInPage].map((theme) => [themeKey(theme), themeName(theme)])) };
const sections = {
  ...(data.prevalence.length && { prevalence: ["Prevalence", prevalence()] }),
  frequency: ["Frequency", frequencies()],
  together: ["Co-occurrence", cooccurrence()],
  ...(data.companions.length && { companions: ["Companions", companions()] }),
  rare: ["Rare phrases", rare()],
  ...(data.trends.length && { trends: ["Trends", trends()] }),
  posts: ["Posts", postList({
    fields: {
      Phrase: h("input", { name: "phrase", type: "search" }),
      ...themeField("Theme", "theme"),
      "With the phrase": h("input", { name: "with", type: "search" }),
      ...themeField("With the theme", "also"),
      ...(data.periods.length && { Period: anyOf("period", data.periods.map((name) => [name, name])) }),
      "Search posts": h("input", { name: "search", type: "search" }),
    },
    find: findPosts,
    draw: drawPost,
  })],
};
const sampled = data.ids.length < data.size &&
  `The counts cover every post. The page holds ${whole(data.ids.length)}: a sample, and some for each phrase and pair.`;

fill(document.body, {}, [
  navigation(Object.fromEntries(Object.entries(sections).map(([id, [title]]) => [id, title]))),
  h("main", {},
    h("h1", {}, data.title),
    h("div", { class: "answer" },
      h("p", {}, `${counted(data.size, "post")} with ${counted(data.distinct, "distinct phrase")}.`),
      h("ul", {}, ["Every count is of posts, and every phrase and bar leads to them.", sampled, ...data.notes]
        .filter(Boolean).map((text) => h("li", {}, text)))),
    Object.entries(sections).map(([id, [title, content]]) => section(id, title, content)))]);
