// The ranked list. Rows are added as the reader nears its end.

const ROWS_AT_ONCE = 80;
const list = byId("list");
let listed = []; // clusters, then entries that are in none

function showList(shown) {
  const loose = shown.narrowed || state.view === "all" ? shown.loose : [];
  listed = [...shown.clusters, ...loose];
  list.replaceChildren();
  list.scrollTop = 0;
  extendList(ROWS_AT_ONCE);

  const total = plural(clusters.length, "cluster");
  const some = shown.clusters.length.toLocaleString("en");
  const found = shown.clusters.length < clusters.length ? `${some} of ${total}` : total;
  const others = loose.length ? `, ${plural(loose.length, `other ${kind}`)}` : "";
  byId("count").textContent = found + others;
}

function extendList(length) {
  for (const subject of listed.slice(list.children.length, length)) {
    const properties = { id: `row-${subject.key}`, role: "option", ariaSelected: "false" };
    const row = make("li", properties, subject.members ? clusterRow(subject) : entryRow(subject));
    row.onclick = () => choose(subject);
    list.append(row);
  }
}

function clusterRow(cluster) {
  return [
    make("span.rank", String(cluster.rank)),
    make("b", { title: cluster.title }, cluster.title),
    make("span.score", twoPlaces(cluster.score)),
    make("span.names", cluster.members.map((member) => member.name).join(", ")),
    make(
      "span.facts",
      verdictTag(cluster.verdict),
      make("span", plural(cluster.members.length, kind)),
      statusTag(cluster),
    ),
  ];
}

function entryRow(entry) {
  return [
    make("span.rank", glyph(LOOSE)),
    make("b", { title: entry.id }, entry.name),
    make("span.names", `In no cluster · ${ownersOf(entry).join(", ")}`),
  ];
}

function markChosenRow() {
  list.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
  list.removeAttribute("aria-activedescendant");
  const index = listed.indexOf(state.chosen);
  if (index < 0) return;
  extendList(index + ROWS_AT_ONCE);
  const row = list.children[index];
  row.ariaSelected = "true";
  row.scrollIntoView({ block: "nearest" });
  list.setAttribute("aria-activedescendant", row.id);
}

/** Choose the row this far from the chosen one, stopping at the ends. */
function step(rows) {
  const index = listed.indexOf(state.chosen) + rows;
  if (listed.length) choose(listed[Math.max(0, Math.min(index, listed.length - 1))]);
}

list.addEventListener("scroll", () => {
  const left = list.scrollHeight - list.scrollTop - list.clientHeight;
  if (left < 1200) extendList(list.children.length + ROWS_AT_ONCE);
});
