// What the graph consists of in each view, and how it looks. Nothing here touches the canvas.

const { width: TILE_WIDTH, gap: TILE_GAP } = data.tile;

/** Where each tile and seat stands: ranked rows of tiles, or the map that Python laid out. */
function arrange(columns) {
  if (shown.focus) return neighbourhood(shown.focus);
  const tiles = new Map();
  // What a search finds on the map is drawn with its neighbours, or it would stand alone.
  const onMap = state.view === "all";
  const near = onMap && shown.narrowed ? shown.loose.flatMap((entry) => nearestTo([entry])) : [];
  const mapped = [...shown.clusters, ...shown.loose, ...near.map(([e]) => e.cluster ?? e)];
  if (onMap) {
    for (const subject of mapped) if (subject.members) tiles.set(subject, subject);
  } else {
    for (let start = 0, top = 0; start < shown.clusters.length; start += columns) {
      const row = shown.clusters.slice(start, start + columns);
      const height = Math.max(...row.map((cluster) => cluster.height));
      row.forEach((cluster, column) => {
        const x = column * (TILE_WIDTH + TILE_GAP) + TILE_WIDTH / 2;
        tiles.set(cluster, { x, y: top + height / 2, height });
      });
      top += height + TILE_GAP;
    }
  }
  const points = new Map();
  for (const [cluster, { x, y }] of tiles) {
    for (const seat of cluster.seats) points.set(seat, { x: x + seat.x, y: y + seat.y });
  }
  for (const { seat, seats } of onMap ? mapped : []) if (seat) points.set(seats[0], seats[0]);
  return { tiles, points, bounds: boundsOf(tiles, points), isMap: onMap };
}

/** An entry that is in no cluster, ringed by its nearest. */
function neighbourhood(entry) {
  const points = new Map();
  const seat = (held, x, y) => {
    const label = held.name.match(/.{1,23}(?:[-_ ]|$)|.{1,24}/gu)?.join("\n");
    const made = { key: `n${held.key}`, entry: held, label, side: y < 0 ? "top" : "bottom" };
    points.set(Object.assign(made, { cluster: held.cluster, ties: [] }), { x, y });
    return made;
  };
  const middle = seat(entry, 0, 0);
  nearestTo([entry]).forEach(([other, score], index) => {
    const [x, y] = [[0, -105, 105, -105, 105][index], [-135, -50, -50, 75, 75][index]];
    middle.ties.push({ key: `t${other.key}`, a: middle, b: seat(other, x, y), score });
  });
  const bounds = { x1: -TILE_WIDTH / 2, y1: -185, x2: TILE_WIDTH / 2, y2: 130 };
  return { tiles: new Map(), points, bounds, isMap: true };
}

function boundsOf(tiles, points) {
  const box = { x1: Infinity, y1: Infinity, x2: -Infinity, y2: -Infinity };
  const cover = ({ x, y }, halfWidth, halfHeight) => {
    [box.x1, box.x2] = [Math.min(box.x1, x - halfWidth), Math.max(box.x2, x + halfWidth)];
    [box.y1, box.y2] = [Math.min(box.y1, y - halfHeight), Math.max(box.y2, y + halfHeight)];
  };
  for (const tile of tiles.values()) cover(tile, TILE_WIDTH / 2, tile.height / 2);
  for (const [seat, point] of points) if (!seat.cluster) cover(point, 72, 40);
  return points.size ? box : { x1: 0, y1: 0, x2: 1, y2: 1 };
}

function tileElements(cluster, { x, y, height }, afar) {
  const box = {
    classes: `tile ${choiceOf(cluster).status ?? ""}`,
    data: { id: cluster.key, subject: cluster, height },
    position: { x, y },
  };
  if (afar) return [box];
  const corner = (down) => ({ x: x - TILE_WIDTH / 2 + 16, y: y - height / 2 + down });
  const [title, [tone, status]] = [titleOf(cluster), standingOf(cluster)];
  const facts = [capital(cluster.verdict), twoPlaces(cluster.score), status].filter(Boolean);
  const text = (name, label, down) => ({
    classes: `text ${name}`,
    data: { id: `${cluster.key}-${down}`, label },
    position: corner(down),
  });
  return [
    box,
    text("heading", `${cluster.rank}   ${title.replace(/^(.{36}).{2,}$/u, "$1…")}`, 20),
    text(`facts ${tone}`, facts.join(" · "), 38),
  ];
}

function seatElement(seat, { x, y }) {
  const { key, entry, cluster, side, label } = seat;
  const { colour, shape, hollow, small } = markOf(seat);
  const emphasis = shown.narrowed && (shown.hits.has(entry) ? "hit" : "passed");
  const dropped = cluster && choiceOf(cluster).dropped?.includes(entry.id);
  const classes = ["entry", side, colour, shape, hollow && "hollow", small && "small"];
  return {
    classes: [...classes, emphasis, dropped && "dropped", !cluster && "loose"].filter(Boolean),
    data: { id: key, subject: cluster ?? entry, entry, label },
    position: { x, y },
  };
}

function tieElement({ key, a, b, score, cluster, same }) {
  const coloured = cluster && state.colour === "verdict";
  const role = same ? "same" : !cluster ? "outer" : score < state.threshold ? "weak" : "inner";
  const strength = same ? 0.3 : (score - scores.low) / (scores.high - scores.low || 1);
  return {
    classes: [role, coloured ? verdictMark(cluster.verdict).colour : "faint"],
    data: { id: key, source: a.key, target: b.key, width: 0.6 + 5 * strength ** 1.5 },
  };
}

/** Cytoscape's style sheet. `grow` enlarges nodes and edges when the graph is seen from afar. */
function stylesheet(grow) {
  const page = getComputedStyle(document.body);
  const colour = (name) => page.getPropertyValue(`--${name}`);
  const size = (pixels) => ({ width: pixels * grow, height: pixels * grow });
  const beside = (valign, halign, x, y) => ({
    "text-valign": valign,
    "text-halign": halign,
    "text-margin-x": x,
    "text-margin-y": y,
  });
  const rules = {
    core: { "active-bg-opacity": 0 },
    node: { "font-family": page.fontFamily, "font-size": 12, color: colour("text") },
    "node, edge": { "overlay-opacity": 0, "z-index-compare": "manual" },
    ".tile": {
      shape: "round-rectangle",
      "corner-radius": 10,
      width: TILE_WIDTH,
      height: "data(height)",
      "background-color": colour("panel"),
      "border-color": colour("rule"),
      "border-width": grow,
      "z-index": 0,
    },
    ".tile.under": { "border-color": colour("faint") },
    ".text": { width: 1, height: 1, "background-opacity": 0, events: "no", "z-index": 3 },
    ".text, .entry": { label: grow > 1 ? "" : "data(label)", "line-height": 14 / 12 },
    ".heading": { "font-size": 14, "font-weight": 600, ...beside("center", "right", 0, 0) },
    ".facts": { color: colour("muted"), ...beside("center", "right", 0, 0) },
    ".facts.blocked": { color: colour("warning") },
    ".facts.accepted": { color: colour("good"), "font-weight": 600 },
    ".tile.accepted": { "border-color": colour("good") },
    ".tile.skipped, .tile.dismissed": { "background-color": colour("page") },
    ".entry": { ...size(17), "text-wrap": "wrap", "text-events": "yes", "z-index": 4 },
    ".entry.top": beside("top", "center", 0, -5),
    ".entry.bottom": beside("bottom", "center", 0, 6),
    ".entry.left": beside("center", "left", -6, 0),
    ".entry.right": beside("center", "right", 6, 0),
    edge: { "curve-style": "haystack", width: (edge) => edge.data("width") * grow, events: "no" },
    "edge.inner": { "line-opacity": 0.45, "z-index": 2 },
    "edge.weak": { "line-opacity": 0.6, "line-style": "dotted", width: 1.3 * grow, "z-index": 2 },
    "edge.outer": { "line-opacity": 0.35, "z-index": 1 },
    "edge.same": { "line-opacity": 0.6, "line-style": "dashed", "z-index": 1 },
    "edge.near": { "line-opacity": 0.85 },
  };
  for (const name of ["faint", ...data.ownerMarks.map(([name]) => name)]) {
    rules[`node.${name}`] = { "background-color": colour(name), "border-color": colour(name) };
    rules[`edge.${name}`] = { "line-color": colour(name) };
  }
  for (const shape of Object.keys(data.shapes)) rules[`node.${shape}`] = { shape };
  const halo = (name) => ({ "text-outline-color": colour(name), "text-outline-width": 2 });
  Object.assign(rules, {
    ".entry.rectangle": size(15),
    ".entry.diamond, .entry.triangle, .entry.star, .entry.vee": size(20),
    ".entry.loose": size(14),
    ".entry.small": size(11),
    ".entry.hollow": { "background-color": colour("panel"), "border-width": 2.5 * grow },
    ".text, .entry.top, .entry.bottom": halo("panel"),
    ".loose": { color: colour("muted"), ...halo("page") },
    ".dropped": { opacity: 0.3 },
    ".passed": { color: colour("muted") },
    ".hit": { color: colour("text"), "font-weight": 600 },
    ".tile.chosen": { "border-color": colour("accent"), "border-width": 2 * grow },
    ".entry.chosen": {
      color: colour("text"),
      "outline-color": colour("accent"),
      "outline-width": 2 * grow,
      "outline-offset": 3,
    },
  });
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
