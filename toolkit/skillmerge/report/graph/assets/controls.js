// Changing the state, and showing it in the filters, the legend and the theme.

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
  const lost = state.chosen && state.chosen !== UNREAD && !listed.includes(state.chosen);
  if (lost) openDetail(shown.clusters[0]);
  markChosenRow();
  draw(shown, stay);
  showEmpty();
}

function openDetail(subject) {
  if (!subject && byId("detail").contains(document.activeElement)) list.focus();
  state.chosen = subject;
  showDetail(subject);
  const [address] = location.href.split("#");
  history.replaceState(null, "", subject?.members ? `${address}#${subject.id}` : address);
}

function choose(subject) {
  openDetail(subject);
  markChosenRow();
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
  root.dataset.colour = state.colour;
  if (search.value !== state.query) search.value = state.query;
  ownerMenu.value = state.owner;
  slider.value = state.threshold;
  byId("threshold-value").value = twoPlaces(state.threshold);
  for (const box of document.getElementsByName("verdict"))
    box.checked = !state.hidden.has(box.value);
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
    const box = make("input", {
      type: "checkbox",
      name: "verdict",
      value: verdict,
      disabled,
      onchange,
    });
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
