// What surrounds the graph and the panel: the totals, the filters, the list, the legend, the ledger.

const [search, list, slider] = ["search", "list", "threshold"].map(byId);
const root = document.documentElement;
const darkSystem = matchMedia("(prefers-color-scheme: dark)");

function showFrame(before) {
  root.dataset.theme = state.theme ?? (darkSystem.matches ? "dark" : "light");
  root.dataset.colour = state.colour;
  byId("theme").ariaPressed = String(root.dataset.theme === "dark");
  showFilters();
  showList(before);
  showLegend();
  showLedger();
}

function showFilters() {
  if (search.value !== state.query) search.value = state.query;
  for (const id of ["owner", "status", "threshold"]) byId(id).value = state[id];
  byId("threshold-value").value = twoPlaces(state.threshold);
  for (const box of document.getElementsByName("verdict")) {
    box.checked = !state.hidden.includes(box.value);
  }
  for (const radio of byId("toolbar").querySelectorAll("input")) {
    radio.checked = state[radio.name] === radio.value;
  }
  byId("settled").checked = Boolean(state.settled);
  byId("filters").hidden = !state.filtersOpen;
  byId("show-filters").ariaExpanded = String(state.filtersOpen);
  byId("reset").hidden = Object.keys(NO_FILTERS).every((key) => state[key] === NO_FILTERS[key]);
}

function showList(before) {
  const { listed } = shown;
  const at = listed.indexOf(state.cursor);
  show(list, listed.slice(0, Math.max(state.rows, at + 20)).map(row));
  if (at < 0) list.removeAttribute("aria-activedescendant");
  else list.setAttribute("aria-activedescendant", list.children[at].id);
  if (state.cursor !== before.cursor) list.children[at]?.scrollIntoView({ block: "nearest" });

  const total = plural(clusters.length, "cluster");
  const some = shown.clusters.length;
  const others = listed.length - some;
  byId("count").textContent =
    (some < clusters.length ? `${number(some)} of ${total}` : total) +
    (others ? `, ${plural(others, `other ${kind}`)}` : "");
}

function row(subject) {
  const properties = {
    id: `row-${subject.key}`,
    role: "option",
    ariaSelected: String(subject === state.cursor),
    onclick: () => choose(subject),
  };
  if (!subject.members) {
    return make(
      "li",
      properties,
      make("span.rank", glyph(LOOSE)),
      make("b", { title: subject.id }, subject.name),
      make("span.names", `In no cluster · ${ownersOf(subject).join(", ")}`),
    );
  }
  const [title, [tone, status]] = [titleOf(subject), standingOf(subject)];
  return make(
    "li",
    { ...properties, className: choiceOf(subject).status ?? "" },
    make("span.rank", String(subject.rank)),
    make("b", { title }, title),
    make("span.score", twoPlaces(subject.score)),
    make("span.names", names(subject.members)),
    make(
      "span.facts",
      verdictTag(subject.verdict),
      make("span", plural(subject.members.length, kind)),
      make("span", { className: tone }, status),
    ),
  );
}

function showLegend() {
  const item = (mark, ...text) => make("li", glyph(mark), text);
  const onMap = state.view === "all";
  const drawn = [...shown.clusters.flatMap((c) => c.members), ...(onMap ? shown.loose : [])];
  const twice = onMap && drawn.some((entry) => entry.seats.length > 1);
  const isWeak = ({ cluster, score }) => cluster && score < state.threshold;
  const weak = shown.clusters.some(({ seats }) => seats.some(({ ties }) => ties.some(isWeak)));
  let items;
  if (state.colour === "owner") {
    const owners = new Set(drawn.map((entry) => entry.owners[0]));
    items = [...ownerMarks].map(([owner, mark]) => owners.delete(owner) && item(mark, owner));
    if (owners.size) items.push(item(LOOSE, ownerMarks.size ? "Other or no owner" : NO_OWNER));
  } else {
    items = [...new Set(shown.clusters.map((cluster) => cluster.verdict))].map((verdict) =>
      item(verdictMark(verdict), capital(verdict), make("span.more", data.meanings[verdict])),
    );
    if (shown.focus || (onMap && shown.loose.length)) items.push(item(LOOSE, "In no cluster"));
  }
  show(
    byId("legend"),
    items,
    twice && make("li.same", `The same ${kind}`),
    weak && !shown.focus && make("li.weak", "Below the threshold"),
    pairs.length > 0 && make("li.weight.more", "Thicker is closer"),
  );
}

function showEmpty() {
  const [title, hint] = !entries.length
    ? [`No ${kind}s were found`, "Check the path that you gave to skillmerge graph."]
    : !clusters.length && !state.query
      ? ["Nothing collides", `No ${kind}s here are close enough to form a cluster.`]
      : ["Nothing matches", "Try other words, or reset the filters."];
  show(byId("empty"), make("b", title), hint).hidden = picture.points.size > 0;
}

/** A figure, after the one that it was if they differ. */
const change = (before, after) => [
  before !== after && make("span.was", `${number(before)} → `),
  make("b", number(after)),
];

function showLedger() {
  const share = (status) => {
    const part = make(`span.${status}`);
    part.style.width = `${(100 * plan[status].length) / (plan.toReview || 1)}%`;
    return part;
  };
  byId("ledger").hidden = !clusters.length;
  show(
    byId("progress"),
    make("span", make("b", number(plan.decided)), ` of ${number(plan.toReview)} decided`),
    make("div.bar", ["accepted", "dismissed", "skipped"].map(share)),
  );
  const figure = (label, before, after, unit) =>
    make("li", make("span.label", label), make("span", change(before, after), ` ${unit}`));
  // Each client is shown by the worst that it does to this registry today.
  const worst = (client, index) => {
    const [before, after] = [today.listings[index], effect.listings[index]];
    if (before.leftOut) return figure(client.name, before.leftOut, after.leftOut, "left out");
    if (before.named && client.room.described) {
      return figure(client.name, before.named, after.named, "by name only");
    }
    return figure(client.name, before.tokens, after.tokens, "tokens");
  };
  show(
    byId("effect"),
    figure("Registry", today.count, effect.count, `${kind}s`),
    kind === "tool" && figure("Every request", today.tokens, effect.tokens, "tokens"),
    data.clients.map(worst),
  );
  byId("download").ariaDisabled = String(Boolean(plan.obstacle));
  byId("show-plan").ariaPressed = String(state.open === PLAN);
}

let messageTimer = 0;
/** Tell the reader something, wherever they have scrolled to. */
function say(text, tone = "") {
  const message = byId("message");
  const lost = forgetful
    ? " This browser keeps no decisions: download the plan before you leave."
    : "";
  Object.assign(message, { textContent: text + lost, className: `shown ${tone}` });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => (message.className = tone), tone || lost ? 6000 : 2600);
}

/** What never changes. */
function buildFrame() {
  const ready = clusters.filter((cluster) => isReady(cluster));
  const total = (count, words) => make("li", make("b", number(count)), ` ${words}`);
  const counted = (count, noun) => total(count, noun + (count === 1 ? "" : "s"));
  const unread = `${plural(data.problems.length, "file")} not read`;
  fill(
    byId("totals"),
    counted(entries.length, kind),
    counted(clusters.length, "cluster"),
    ready.length > 0 && total(ready.length, "ready to merge"),
    data.problems.length > 0 &&
      make("li", make("button.link.blocked", { onclick: () => follow(UNREAD) }, unread)),
  );

  const verdicts = new Set(clusters.map((cluster) => cluster.verdict));
  const toggle = (value) => {
    const box = make("input", { type: "checkbox", name: "verdict", value });
    return make("label", { title: capital(data.meanings[value]) }, box, verdictTag(value));
  };
  fill(
    byId("verdicts"),
    Object.keys(data.meanings)
      .filter((v) => verdicts.has(v))
      .map(toggle),
  );

  const stakes = tally(clusters.flatMap(({ members }) => [...new Set(members.flatMap(ownersOf))]));
  const owners = [...new Set(entries.flatMap(ownersOf))].sort((a, b) => a.localeCompare(b, "en"));
  const option = (owner) =>
    new Option(`${owner} (${plural(stakes.get(owner) ?? 0, "cluster")})`, owner);
  fill(byId("owner"), new Option("Everyone", ""), owners.map(option));

  byId("settled").parentElement.hidden = !clusters.some((cluster) => cluster.settled);
  slider.min = twoPlaces(Math.min(scores.low, data.threshold));
  slider.max = twoPlaces(scores.high + 0.01);
  slider.disabled = !pairs.length;
}
