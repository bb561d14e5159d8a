// The post explorer. An answer is one series' prediction for one post; a series is one draw of
// one system.

const SIGNS = { hit: "✓", missed: "○", spurious: "✗" };
const NO_THEME = "(no theme)";
const themeName = (theme) => theme ?? NO_THEME;
const seriesOf = (system) => data.series.flatMap(([name], n) => (name === system ? [n] : []));
const METRIC = data.metric_title, METRIC_HEADING = METRIC[0].toUpperCase() + METRIC.slice(1);
/** Reads the run's metric from a row of any table. A suffix such as "_low" names another column. */
const metricOf = (row, suffix = "") => row[data.metric + suffix];
const intervalOf = (row, digits) =>
  `${fixed(metricOf(row, "_low"), digits)}–${fixed(metricOf(row, "_high"), digits)}`;
const answerOf = (series, post) => series * data.ids.length + post;
let details;

/** Visit an answer's predicted phrases, then its misses. Each has a list of themes. In a typed run it
 *  has a `cell` in the confusion matrix, as two positions of themes or -1; and it may have a `span`. */
function eachPhrase(series, post, visit) {
  const { predicted, gold } = data, answer = answerOf(series, post);
  for (let n = predicted.starts[answer]; n < predicted.starts[answer + 1]; n++) {
    visit({ cause: predicted.cause[n], themes: predicted.theme[n], phrase: predicted.phrase[n],
      gold: predicted.gold[n], span: predicted.span?.[n],
      cell: data.typed && [predicted.gold_theme[n], predicted.theme[n][0]] });
  }
  for (let n = gold.starts[post]; n < gold.starts[post + 1]; n++) {
    if (!gold.cause[series][n]) continue;
    visit({ cause: gold.cause[series][n], themes: gold.theme[n], phrase: gold.phrase[n],
      gold: -1, span: gold.span?.[n], cell: data.typed && gold.unpaired[series][n] && [gold.theme[n][0], -1] });
  }
}

/** Returns a test of whether a phrase passes the filters, or null if none is about phrases. */
function phraseTest({ cause, theme, phrase, gold_theme, predicted_theme }) {
  if (!cause && !theme && !phrase && !gold_theme) return null;
  const [row, column] = [gold_theme, predicted_theme].map((name) => data.theme_names.map(themeName).indexOf(name));
  const inCell = (cell) => !gold_theme || (cell[0] === row && cell[1] === column);
  const causes = data.cause_kinds.map(([key, outcome]) => !cause || [key, outcome].includes(cause));
  const themes = data.theme_names.map((name) => !theme || themeName(name) === theme);
  const wanted = foldCase(phrase ?? "").trim();
  // A whole phrase finds just itself; anything else finds the phrases that contain it.
  const exact = wanted && data.forms.includes(wanted);
  const forms = data.forms.map((form, n) =>
    exact ? form === wanted : form.includes(wanted) || foldCase(data.spellings[n]).includes(wanted));
  return (item) =>
    causes[item.cause] && item.themes.some((n) => themes[n]) && forms[item.phrase] && inCell(item.cell);
}

function postsIn({ slice, pair, id }) {
  if (slice) return data.slice_posts[slice] ?? [];
  if (pair) return data.matches[pair - 1]?.ids ?? [];
  return data.ids.flatMap((postId, post) => (id == null || postId === id ? [post] : []));
}

function findPosts(state) {
  const draws = seriesOf(state.system), rivalDraws = seriesOf(state.versus), test = phraseTest(state);
  const mean = (series, post) =>
    series.reduce((sum, n) => sum + data.answer_scores[answerOf(n, post)], 0) / series.length;
  const items = [];
  let phrases = 0;
  for (const post of postsIn(state).filter(searchFor(state.search))) {
    let first = null;
    for (const series of draws) {
      if (state.status && data.statuses[answerOf(series, post)] !== state.status) continue;
      if (state.gold && `${goldAndPredicted(series, post, state.label)}` !== `${[state.gold, state.predicted]}`) continue;
      const before = phrases;
      if (test) eachPhrase(series, post, (item) => (phrases += test(item)));
      if (!test || phrases > before) first ??= series;
    }
    if (first == null) continue;
    const score = mean(draws, post), lead = rivalDraws.length ? score - mean(rivalDraws, post) : 0;
    const rank = { worst: score, best: -score, behind: lead, ahead: -lead }[state.order] ?? 0;
    items.push({ post, rank, test, series: [first, rivalDraws[draws.indexOf(first)] ?? rivalDraws[0]] });
  }
  items.sort((a, b) => a.rank - b.rank);
  const match = data.matches[state.pair - 1];
  const summary = [
    (test ? `${counted(phrases, "phrase")} in ` : "") + counted(items.length, "post"),
    test && draws.length > 1 && `over ${draws.length} draws`,
    state.slice, state.status && `status ${state.status}`, state.id && `id ${state.id}`,
    state.gold && `${state.label ?? ""} gold ${state.gold}, predicted ${state.predicted}`,
    state.gold_theme && `gold ${state.gold_theme}, predicted ${state.predicted_theme}`,
    match && `“${match.predicted}” credited as “${match.gold}”`,
  ];
  return { items, summary: summary.filter(Boolean).join(" · ") };
}

function drawPost({ post, series, test }) {
  const panels = series.filter((n) => n != null).map((n, side) => panel(n, post, !side && test));
  return h("article", {}, h("h3", {}, `Post ${data.ids[post]}`), h("div", { class: "pair" }, panels));
}

function panel(series, post, test) {
  const [system] = data.series[series], answer = answerOf(series, post);
  const marks = [], chips = [];
  eachPhrase(series, post, (item) => {
    const { cause, themes, phrase, gold, span } = item;
    const [key, kind, meaning] = data.cause_kinds[cause], form = data.forms[phrase];
    const near = gold >= 0 && data.forms[data.gold.phrase[gold]];
    const goldTheme = key === "wrong_theme" && data.theme_names[data.gold.theme[gold][0]];
    const inGold = [near !== form && near, goldTheme && `[${goldTheme}]`].filter(Boolean).join(" ");
    const remark = [cause > 0 && spaced(key), inGold && `gold: ${inGold}`];
    const theme = data.typed ? `[${data.theme_names[themes[0]] ?? "no theme"}] ` : "";
    const title = [kind, meaning, ...themes.map((n) => data.theme_names[n])].filter(Boolean).join(" · ");
    marks.push({ form, span, kind, title }, ...(near && !cause ? [{ form: near, span, kind, title }] : []));
    const chosen = test && test(item) ? " chosen" : "";
    chips.push(h("li", { class: kind + chosen, title },
      h("span", { role: "img", "aria-label": kind }, SIGNS[kind]), ` ${data.spellings[phrase]} `,
      h("small", {}, theme, remark.filter(Boolean).join(", "))));
  });
  const precedence = Object.keys(SIGNS);
  marks.sort((a, b) => precedence.indexOf(a.kind) - precedence.indexOf(b.kind));
  const status = data.statuses[answer] === "ok" ? "" : `${data.statuses[answer]} · `;
  const box = h("div", { class: "panel" },
    h("header", {}, h("b", {}, system),
      h("span", { class: "soft" }, `${status}${METRIC} ${fixed(data.answer_scores[answer], 2)} `,
        drawChoice(series, (other) => {
          const replacement = panel(other, post, test);
          box.replaceWith(replacement);
          replacement.querySelector("select").focus();
        }))),
    !data.private && postText(data.texts[post], data.closed ? [] : marks),
    h("ul", { class: "phrases" }, chips),
    !data.private && folded("Prompt and raw reply", () => exchange(answer), { class: "soft" }));
  return box;
}

function drawChoice(series, change) {
  const draws = seriesOf(data.series[series][0]);
  if (draws.length < 2) return null;
  const select = choice(null, draws.map((draw, n) => [draw, `draw ${n + 1}`]));
  select.value = series;
  return fill(select, { "aria-label": "Draw", onchange: () => change(Number(select.value)) }, []);
}

function exchange(answer) {
  details ??= readBlock("details");
  const turn = ([role, content]) => [h("b", {}, role), h("pre", {}, content)];
  const calls = details.calls[answer].map(([lines, reply, reasoning]) => [
    lines.map((n) => turn(details.messages[n])),
    reasoning && turn(["reasoning", reasoning]),
    turn(["raw reply", reply]),
  ]);
  return calls.length ? calls : h("p", {}, "No model was called for this answer.");
}

function explorer() {
  const systems = data.ranking.map(({ system }) => [system, system]);
  const causes = data.cause_kinds.slice(1)
    .filter(([key]) => data.causes.some((row) => row.cause === key))
    .map(([key, outcome]) => [key, `${outcome}: ${spaced(key)}`]);
  const fields = {
    System: choice("system", systems),
    Beside: choice("versus", [["", "nothing"], ...systems]),
    Theme: choice("theme", [["", "any"], ...data.theme_names.map(themeName).map((t) => [t, t])]),
    Cause: choice("cause", [["", "any"], ...Object.keys(SIGNS).map((k) => [k, `all ${k}`]), ...causes]),
    Phrase: h("input", { name: "phrase", type: "search" }),
    "Search posts": h("input", { name: "search", type: "search" }),
    Order: choice("order", [
      ["worst", `lowest ${METRIC} first`], ["best", `highest ${METRIC} first`], ["file", "as in the file"],
      ["behind", "furthest behind the other"], ["ahead", "furthest ahead of the other"]]),
  };
  const sampled = data.ids.length < data.scored_posts;
  return section("posts", "Posts",
    sampled && h("p", { class: "soft" },
      `A random ${whole(data.ids.length)} of the ${whole(data.scored_posts)} posts are listed here, ` +
      "so counts below are lower than those above. `harness audit` lists every case."),
    postList({
      fields,
      defaults: { system: systems[0][0], order: "worst" },
      find: findPosts,
      draw: drawPost,
      legend: h("span", {}, Object.entries(SIGNS).map(([kind, sign]) =>
        h("mark", { class: kind }, `${sign} ${kind}`))),
    }));
}
