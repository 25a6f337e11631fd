// The panel that says all there is to say about one cluster, one entry, or the unread files.

const NEAREST = 5;
const WORDS = /([\p{L}\p{N}]+)/u;
const UNREAD = { key: "unread" };

function showDetail(subject) {
  const panel = byId("detail");
  panel.hidden = !subject;
  if (!subject) return;
  const describe =
    subject === UNREAD ? unreadDetail : subject.members ? clusterDetail : entryDetail;
  fill(byId("detail-body"), describe(subject));
  panel.scrollTop = 0;
}

/** A sentence of skillmerge's own, with what it quotes in backticks set as code. */
const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? make("code", part) : part));
const section = (title, ...body) => make("section", make("h3", title), body);
const bullets = (lines) =>
  make(
    "ul.bullets",
    lines.map((line) => make("li", line)),
  );

function clusterDetail(cluster) {
  const { merge, members, verdict, evidence } = cluster;
  const words = new Set(cluster.words);
  const owners = [...new Set(members.flatMap((member) => member.owners))];
  const hint = words.size > 0 && make("span.hint", make("mark", "marked"), " words collide");
  return [
    make(
      "header",
      make("h2", cluster.title),
      make(
        "p.facts",
        make("span", verdictTag(verdict), `: ${data.meanings[verdict]}`),
        make("span", `score ${twoPlaces(cluster.score)}`),
        merge && make("span", `${merge.before} → ${plural(merge.after, "resident token")}`),
        make("code", cluster.id),
      ),
    ),
    merge?.blockers.length > 0 && blockers(merge),
    cluster.advice && make("p.advice", prose(cluster.advice)),
    section(
      [plural(members.length, kind), hint],
      make(
        `div.members.of-${members.length}`,
        cluster.seats.map((seat) => card(seat, words)),
      ),
    ),
    evidence.length > 0 && section("Evidence", bullets(evidence)),
    section("Owners", make("p.chips", (owners.length ? owners : [NO_OWNER]).map(ownerChip))),
    merge?.commands.length > 0 && section("Merge", merge.commands.map(commandRow)),
    merge?.notes.length > 0 && section("Before you merge", bullets(merge.notes.map(prose))),
    merge?.preview &&
      section(
        [`The merged ${kind}`, make("code.hint", merge.target)],
        make("pre.preview", merge.preview),
      ),
    nearest("Nearest outside the cluster", members),
  ];
}

function entryDetail(entry) {
  return [
    make("header", make("h2", entry.name), make("p.facts", `This ${kind} is in no cluster.`)),
    make("section", card(entry.seats[0], new Set())),
    nearest(`Nearest ${kind}s`, [entry]),
  ];
}

function unreadDetail() {
  const lines = data.problems.map(([path, message]) => [make("code", path), ` ${message}`]);
  return [
    make("header", make("h2", "Not read"), make("p.facts", "These are missing from the graph.")),
    make("section", bullets(lines)),
  ];
}

function card(seat, words) {
  const { entry } = seat;
  const elsewhere = entry.seats.filter((other) => other !== seat).map(({ cluster }) => cluster);
  return make(
    "article.member",
    make("h4", glyph(markOf(seat)), make("span", marked(entry.name, words))),
    make("p.owners", ownersOf(entry).join(", ")),
    make("p.description", marked(entry.description, words)),
    entry.id !== entry.name && make("code", entry.id),
    elsewhere.map((cluster) =>
      make("button.link", { onclick: () => jump(cluster) }, `Also in cluster ${cluster.rank}`),
    ),
  );
}

/** `text`, with each of `words` in a <mark>. Splitting leaves the words at odd positions. */
function marked(text, words) {
  const mark = (part, index) => index % 2 && words.has(part.toLowerCase());
  return text.split(WORDS).map((part, index) => (mark(part, index) ? make("mark", part) : part));
}

function ownerChip(owner) {
  const onclick = () => filter({ owner });
  return make("button.chip", { onclick, title: "Show this owner's clusters" }, owner);
}

function blockers(merge) {
  const item = ([code, cause, remedy]) =>
    make("li", make("code", code), " ", prose(cause), make("p", prose(remedy)));
  return make("section.blockers", make("h3", "Blocked"), make("ul", merge.blockers.map(item)));
}

function commandRow([purpose, command]) {
  const code = make("code", command);
  const button = make("button.copy", { ariaLive: "polite", title: "Copy the command" }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // No clipboard, as on a plain http page: leave the command ready for Ctrl+C.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1600);
  };
  return make("div.command", make("span", purpose), code, button);
}

function nearest(title, members) {
  const best = new Map();
  for (const [other, score] of members.flatMap((member) => member.links)) {
    if (!members.includes(other)) best.set(other, Math.max(score, best.get(other) ?? score));
  }
  const row = ([other, score]) =>
    make(
      "li",
      make("span.score", twoPlaces(score)),
      make(
        "button.link",
        { onclick: () => jump(other.cluster ?? other), title: other.id },
        other.name,
      ),
      other.cluster && make("span.hint", `in cluster ${other.cluster.rank}`),
    );
  const ranked = [...best].sort((a, b) => b[1] - a[1]).slice(0, NEAREST);
  return ranked.length > 0 && section(title, make("ul.nearest", ranked.map(row)));
}
