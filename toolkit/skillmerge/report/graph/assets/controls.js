// Filters, keys and the theme, and the start of the page.

const [search, ownerMenu, slider] = ["search", "owner", "threshold"].map(byId);
const root = document.documentElement;
let shown = filtered();

/** Change the state, and show what follows. */
function filter(change, { stay = false } = {}) {
  Object.assign(state, change);
  shown = filtered();
  showControls();
  showLegend();
  showList(shown);
  markChosenRow();
  draw(shown, stay);
  showEmpty();
}

function choose(subject) {
  if (!subject && byId("detail").contains(document.activeElement)) list.focus();
  state.chosen = subject;
  showDetail(subject);
  markChosenRow();
  history.replaceState(null, "", `#${subject?.members ? subject.id : ""}`);
  if (subject?.links && state.view !== "all") filter({ view: "all" });
  resize();
  reveal();
  sync();
}

/** Follow a link to a cluster or an entry, lifting the filters if they hide it. */
function jump(subject) {
  if (!shown.clusters.includes(subject) && !shown.loose.includes(subject)) filter(noFilters());
  choose(subject);
  byId("detail").focus();
}

function showControls() {
  if (search.value !== state.query) search.value = state.query;
  ownerMenu.value = state.owner;
  slider.value = state.threshold;
  byId("threshold-value").value = twoPlaces(state.threshold);
  for (const box of document.getElementsByName("verdict")) box.checked = !state.hidden.has(box.value);
  for (const radio of document.querySelectorAll("[type=radio]")) {
    radio.checked = state[radio.name] === radio.value;
  }
  const moved = state.threshold !== noFilters().threshold;
  byId("reset").hidden = !(shown.narrowed || state.hidden.size || moved);
}

function showLegend() {
  const item = (mark, ...text) => make("li", glyph(mark), text);
  const onMap = state.view === "all";
  const drawn = [...shown.clusters.flatMap((c) => c.members), ...(onMap ? shown.loose : [])];
  let items;
  if (state.colour === "owner") {
    const owners = new Set(drawn.map((entry) => entry.owners[0]));
    items = [...ownerMarks].map(([owner, mark]) => owners.delete(owner) && item(mark, owner));
    if (owners.size) items.push(item(LOOSE, ownerMarks.size ? "Other or no owner" : NO_OWNER));
  } else {
    items = [...new Set(shown.clusters.map((cluster) => cluster.verdict))].map((verdict) =>
      item(verdictMark(verdict), capital(verdict), make("span.more", data.meanings[verdict])),
    );
    if (onMap && shown.loose.length) items.push(item(LOOSE, "In no cluster"));
    const twice = onMap && drawn.some((entry) => entry.seats.length > 1);
    if (twice) items.push(make("li.same", `The same ${kind}`));
  }
  fill(byId("legend"), items, pairs.length > 0 && make("li.weight.more", "Thicker is closer"));
}

function showEmpty() {
  const [title, hint] = !entries.length
    ? [`No ${kind}s were found`, "Check the path that you gave to skillmerge graph."]
    : !clusters.length && state.view === "clusters"
      ? ["Nothing collides", `No ${kind}s here are close enough to form a cluster.`]
      : shown.loose.length && shown.narrowed
        ? ["No cluster matches", `The list has ${plural(shown.loose.length, kind)} in no cluster.`]
        : ["Nothing matches", "Try other words, or reset the filters."];
  fill(byId("empty"), make("b", title), hint).hidden = picture.points.size > 0;
}

function buildControls() {
  const ready = clusters.filter(({ merge }) => merge && !merge.blockers.length);
  const saved = ready.reduce((sum, { merge }) => sum + merge.before - merge.after, 0);
  const total = (count, words) => make("li", make("b", count.toLocaleString("en")), ` ${words}`);
  const counted = (count, noun, rest = "") => total(count, noun + (count === 1 ? "" : "s") + rest);
  const unread = `${plural(data.problems.length, "file")} not read`;
  fill(
    byId("totals"),
    counted(entries.length, kind),
    counted(clusters.length, "cluster"),
    ready.length > 0 && total(ready.length, "ready to merge"),
    saved > 0 && counted(saved, "token", " to save"),
    data.problems.length > 0 &&
      make("li", make("button.link.blocked", { onclick: () => choose(UNREAD) }, unread)),
  );

  const verdicts = tally(clusters.map((cluster) => cluster.verdict));
  const toggle = (verdict) => {
    const onchange = () => {
      if (!state.hidden.delete(verdict)) state.hidden.add(verdict);
      filter({});
    };
    const disabled = !verdicts.has(verdict);
    const box = make("input", { type: "checkbox", name: "verdict", value: verdict, disabled, onchange });
    return make("label", { title: capital(data.meanings[verdict]) }, box, verdictTag(verdict));
  };
  fill(byId("verdicts"), Object.keys(data.meanings).map(toggle));

  const owners = [...tally(entries.flatMap(ownersOf))].sort(([a], [b]) => a.localeCompare(b, "en"));
  const options = owners.map(([owner, count]) => new Option(`${owner} (${count})`, owner));
  fill(ownerMenu, new Option("Everyone", ""), options);

  slider.min = hundredthBelow(Math.min(scores.low, data.threshold));
  slider.max = hundredthBelow(scores.high) + 0.01;
  slider.disabled = !pairs.length;
}

function setTheme(dark) {
  root.dataset.theme = dark ? "dark" : "light";
  byId("theme").ariaPressed = String(dark);
  restyle();
}

function recolour(colour) {
  filter({ colour }, { stay: true });
  showDetail(state.chosen);
}

const PAN = 120;
const KEYS = {
  "/": () => search.select(),
  "?": () => byId("keys").showModal(),
  j: () => step(1),
  k: () => step(-1),
  c: () => state.chosen && [...document.querySelectorAll(".copy")].at(-1)?.click(),
  v: () => filter({ view: state.view === "all" ? "clusters" : "all" }),
  o: () => recolour(state.colour === "owner" ? "verdict" : "owner"),
  t: () => setTheme(root.dataset.theme !== "dark"),
  "+": () => zoomBy(1.3),
  "=": () => zoomBy(1.3),
  "-": () => zoomBy(1 / 1.3),
  0: () => frame(0),
  Escape: () => choose(undefined),
};
const intoList = () => (list.focus(), step(-Infinity));
const KEYS_IN = {
  search: { ArrowDown: intoList, Enter: intoList },
  list: {
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    PageDown: () => step(8),
    PageUp: () => step(-8),
    Home: () => step(-Infinity),
    End: () => step(Infinity),
    Enter: () => (step(0), byId("detail").focus()),
  },
  canvas: {
    ArrowDown: () => move(0, -PAN),
    ArrowUp: () => move(0, PAN),
    ArrowLeft: () => move(PAN, 0),
    ArrowRight: () => move(-PAN, 0),
  },
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  // Escape first clears the search box, as the browser does; letters there are the reader's text.
  const typing = key === "Escape" ? target === search && search.value : target.matches("#search, select");
  const action = KEYS_IN[target.id]?.[key] ?? (!typing && KEYS[key]);
  if (!action || byId("keys").open) return;
  event.preventDefault();
  action();
});

const BUTTONS = { "zoom-in": "+", "zoom-out": "-", fit: 0, theme: "t", "show-keys": "?", close: "Escape" };
for (const [id, key] of Object.entries(BUTTONS)) byId(id).onclick = KEYS[key];
byId("reset").onclick = () => (filter(noFilters()), search.focus());
byId("toolbar").onchange = ({ target: { name, value } }) =>
  name === "colour" ? recolour(value) : filter({ view: value });
search.oninput = () => filter({ query: search.value });
ownerMenu.onchange = () => filter({ owner: ownerMenu.value });
slider.oninput = () => filter({ threshold: slider.valueAsNumber }, { stay: state.view === "all" });

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
darkSystem.onchange = () => setTheme(darkSystem.matches);
const linked = () => clusters.find((cluster) => `#${cluster.id}` === location.hash);
addEventListener("hashchange", () => linked() && jump(linked()));

setTheme(darkSystem.matches);
buildControls();
// A handful of tiles would leave most of a wide window empty, so the first one is opened.
const roomy = clusters.length <= 6 && innerWidth >= 1180;
state.chosen = linked() ?? (roomy ? clusters[0] : undefined);
showDetail(state.chosen);
filter({});
new ResizeObserver(resize).observe(byId("viewport"));
