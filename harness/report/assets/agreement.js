// The page of `harness agree`.

const MEASURES = { jaccard: "Jaccard", alpha: "unitized alpha" };
const BINS = ["below 0", "0–0.2", "0.2–0.4", "0.4–0.6", "0.6–0.8", "0.8–1"];
const binOf = (value) => (value < 0 ? 0 : 1 + Math.min(4, Math.floor(5 * value + 1e-9)));
const MOST_DOTS = 3000;

function histogram(measure, posts) {
  const rows = BINS.map((name, bin) => {
    const value = posts.filter((post) => binOf(post[measure]) === bin).length;
    return { name, value, text: whole(value), filters: { measure, bin } };
  });
  return barChart(rows.filter((row, bin) => bin || row.value), "posts", null, HALF);
}

function againstLength(measure, posts) {
  const bottom = 190, step = Math.ceil(posts.length / MOST_DOTS);
  const least = Math.max(-1, -largest(posts.map((post) => -post[measure])));
  const x = scale(largest(posts.map((post) => post.words)), 58, HALF - 20);
  const y = (value) => bottom - ((bottom - 12) * (Math.max(least, value) - least)) / (1 - least);
  return drawing(HALF, bottom + 42, bottomAxis(x, 12, bottom, "words in the post"),
    [-1, -0.5, 0, 0.5, 1].filter((tick) => tick >= least).map((tick) =>
      [line(58, y(tick), HALF - 20, y(tick)), svgText(46, y(tick), tick, { ...END, ...SMALL })]),
    posts.filter((_, n) => n % step === 0).map((post) =>
      fill(leadingTo({ id: post.id }, `Post ${post.id}: ${fixed(post[measure], 2)}`,
        s("circle", { cx: x(post.words), cy: y(post[measure]), r: 3.5, fill: ACCENT, "fill-opacity": 0.4 })),
      { tabindex: -1 }, [])));
}

const figures = Object.entries(MEASURES).map(([measure, name]) => {
  const posts = data.posts.filter((post) => post[measure] != null);
  return posts.length > 0 && h("div", { class: "pair" },
    figure(`Posts by ${name}`, "A bar leads to its posts.", histogram(measure, posts)),
    figure(`Length against ${name}`, "One dot for each post.", againstLength(measure, posts)));
});

function findPosts({ search, id, measure, bin }) {
  const items = [...data.posts.keys()].filter(searchFor(search)).filter((n) => {
    const value = data.posts[n][measure];
    return (!id || data.ids[n] === id) && (!measure || (value != null && binOf(value) === +bin));
  });
  const range = measure ? ` · ${MEASURES[measure]} ${BINS[bin]}` : "";
  return { items, summary: `${counted(items.length, "post")}, least agreement first${range}` };
}

function drawPost(n) {
  const { id, jaccard, annotations } = data.posts[n], lists = Object.values(annotations);
  const byAll = (phrase) => lists.every((phrases) => phrases.some((p) => foldCase(p) === foldCase(phrase)));
  const kind = (phrase) => (byAll(phrase) ? "hit" : "missed");
  return h("article", {},
    h("h3", {}, `Post ${id} `, h("span", { class: "soft" }, `Jaccard ${fixed(jaccard, 2)}`)),
    postText(data.texts[n], lists.flat().map((form) => ({ form, kind: kind(form) }))),
    Object.entries(annotations).map(([name, phrases]) =>
      h("ul", { class: "phrases" }, h("li", {}, h("b", {}, name)),
        phrases.map((phrase) => h("li", { class: kind(phrase) }, `${byAll(phrase) ? "✓" : "○"} ${phrase}`)))));
}

fill(document.body, {}, [h("main", {},
  h("h1", {}, "Annotator agreement"),
  h("p", { class: "soft" }, `${counted(data.posts.length, "post")} · ${data.annotators.join(", ")}`),
  h("div", { class: "card" },
    table([["Measure", ([name]) => name], ["Value", ([, value]) => fixed(value), true]], data.measures)),
  figures,
  section("posts", "Posts", postList({
    fields: { "Search posts": h("input", { name: "search", type: "search" }) },
    find: findPosts,
    draw: drawPost,
    legend: h("span", {}, h("mark", { class: "hit" }, "✓ by all"), h("mark", { class: "missed" }, "○ by some")),
  })))]);
