// The graph on screen. Cytoscape holds only what is near the viewport, whatever the registry's size.

const PADDING = 16;
const READABLE = 0.86; // the least zoom that the page picks by itself
const MOST_EDGES = 1200; // between clusters and loose entries; the strongest in view are drawn
const canvas = byId("canvas");
const cy = cytoscape({
  container: canvas,
  layout: { name: "preset" },
  autoungrabify: true,
  autounselectify: true,
  boxSelectionEnabled: false,
  minZoom: entries.length > 4000 ? 0.12 : 0.03, // which bounds the nodes in view
  maxZoom: 2.5,
  pixelRatio: Math.max(devicePixelRatio, 2), // labels are cached bitmaps, and blur at less
});
let picture; // what passes the filters, and where it stands
let growth = 1;

/** Bring the graph up to the state. The viewport moves only if it has to. */
function showGraph(before) {
  const differs = (...keys) => keys.some((key) => state[key] !== before[key]);
  const moved = !picture || picture.focus !== shown.focus || differs("view", "query", "owner");
  if (!picture || differs("theme")) restyle();
  if (moved || differs("hidden", "settled", "status", "threshold") || state.status) {
    draw(!moved && (picture.isMap || differs("choices")));
  }
  resize();
  if (differs("cursor")) reveal();
  sync();
}

/** Lay out what is shown. The viewport moves to the start unless `stay` is set. */
function draw(stay) {
  cy.resize();
  const room = cy.width() - 2 * PADDING + TILE_GAP;
  const columns = Math.max(1, Math.floor(room / ((TILE_WIDTH + TILE_GAP) * READABLE)));
  const size = [canvas.clientWidth, canvas.clientHeight];
  picture = { columns, size, focus: shown.focus, ...arrange(columns) };
  if (stay) return;
  frame(shown.focus ? 0 : READABLE);
  reveal();
}

/** Follow a change in the canvas's size, keeping what was in the middle in view. */
function resize() {
  const [width, height] = picture.size;
  if (width === canvas.clientWidth && height === canvas.clientHeight) return;
  const [pan, zoom] = [cy.pan(), cy.zoom()];
  const middle = { x: (width / 2 - pan.x) / zoom, y: (height / 2 - pan.y) / zoom };
  const leading = [...picture.tiles].find(([, tile]) => tile.y * zoom + pan.y > 0)?.[0];
  draw(state.view === "all");
  if (state.view === "all") centre(middle, zoom);
  else if (leading) {
    const { y, height } = picture.tiles.get(leading);
    move(0, PADDING - (y - height / 2) * cy.zoom() - cy.pan().y);
  }
  reveal();
  sync();
}

function restyle() {
  cy.style(stylesheet(growth));
}

/** Show the rows from the top, or the whole map if it fits at a zoom of about `wanted` or more. */
function frame(wanted) {
  const least = Math.max(wanted, cy.minZoom());
  const { x1, y1, x2, y2 } = picture.bounds;
  const [width, height] = [cy.width() - 2 * PADDING, cy.height() - 2 * PADDING];
  if (!picture.isMap) {
    const row = picture.columns * (TILE_WIDTH + TILE_GAP) - TILE_GAP;
    const zoom = Math.min(width / row, 1.25);
    cy.viewport({ zoom, pan: { x: (cy.width() - row * zoom) / 2, y: PADDING } });
    return;
  }
  const whole = Math.min(width / (x2 - x1), height / (y2 - y1), 1.15);
  const first = picture.tiles.values().next().value ?? picture.points.values().next().value;
  if (whole >= Math.max(wanted * 0.7, cy.minZoom()) || !first)
    return centre({ x: (x1 + x2) / 2, y: (y1 + y2) / 2 }, whole);
  const inside = (at, low, high, room) => {
    const half = Math.min(room / least, high - low) / 2;
    return Math.min(Math.max(at, low + half), high - half);
  };
  centre({ x: inside(first.x, x1, x2, width), y: inside(first.y, y1, y2, height) }, least);
}

function centre({ x, y }, wanted) {
  const zoom = Math.max(wanted, cy.minZoom());
  cy.viewport({ zoom, pan: { x: cy.width() / 2 - x * zoom, y: cy.height() / 2 - y * zoom } });
}

/** Bring what is chosen into view, if it is not there already. */
function reveal() {
  const place = picture.tiles.get(state.cursor) ?? picture.points.get(state.cursor?.seats?.[0]);
  if (!place) return;
  const [across, down] = [TILE_WIDTH / 2, (place.height ?? 120) / 2];
  const view = cy.extent();
  const [above, below] = [view.y1 - (place.y - down), place.y + down - view.y2];
  const aside = place.x - across < view.x1 || place.x + across > view.x2;
  if (state.view === "all" || aside) {
    if (aside || above > 0 || below > 0 || growth > 1) centre(place, Math.max(cy.zoom(), READABLE));
  } else if (above > 0) move(0, above * cy.zoom() + PADDING);
  else if (below > 0) move(0, -below * cy.zoom() - PADDING);
}

/** Pan as a page scrolls: no further than the drawing goes. */
function move(across, down) {
  const { x1, y1, x2, y2 } = picture.bounds;
  const zoom = cy.zoom();
  const held = (now, step, low, high, room) => {
    const [least, most] = [room - PADDING - high * zoom, PADDING - low * zoom];
    return Math.min(Math.max(now + step, Math.min(least, now)), Math.max(most, now));
  };
  const { x, y } = cy.pan();
  cy.pan({ x: held(x, across, x1, x2, cy.width()), y: held(y, down, y1, y2, cy.height()) });
}

function zoomBy(factor, renderedPosition = { x: cy.width() / 2, y: cy.height() / 2 }) {
  cy.zoom({ level: cy.zoom() * factor, renderedPosition });
}

function elementsInView() {
  const { x1, y1, x2, y2 } = cy.extent();
  const near = ({ x, y, height = 0 }) =>
    x > x1 - 400 && x < x2 + 400 && y + height / 2 > y1 - 200 && y - height / 2 < y2 + 200;
  const { tiles, points, isMap } = picture;
  const visible = [...points.keys()].filter((seat) => near(points.get(seat)));
  const ties = [...new Set(visible.flatMap((seat) => seat.ties))];
  // Ranked tiles do not stand by likeness, so edges between them would say nothing.
  const asked = ({ entry }) => entry === state.cursor || (state.query && shown.hits.has(entry));
  const between = (isMap ? ties : [])
    .filter(({ a, b, cluster }) => !cluster && points.has(a) && points.has(b))
    .filter(({ a, b, score }) => score >= state.threshold || asked(a) || asked(b))
    .sort((one, other) => other.score - one.score);
  const edges = [...ties.filter((tie) => tie.cluster), ...between.slice(0, MOST_EDGES)];
  const nodes = new Set([...visible, ...edges.flatMap(({ a, b }) => [a, b])]);
  return [
    ...[...tiles].flatMap(([cluster, tile]) =>
      near(tile) ? tileElements(cluster, tile, growth > 1) : [],
    ),
    ...[...nodes].map((seat) => seatElement(seat, points.get(seat))),
    ...edges.map(tieElement),
  ];
}

/** Make Cytoscape hold what is in view, touching only the elements that differ. */
function sync() {
  const needed = cy.zoom() >= 0.5 ? 1 : cy.zoom() >= 0.22 ? 1.6 : 3.2;
  if (needed !== growth) {
    growth = needed;
    cy.elements().remove();
    restyle();
  }
  const wanted = new Map();
  for (const element of elementsInView()) {
    const { classes, position, data } = element;
    data.look = `${classes} ${position?.x} ${position?.y} ${data.height} ${data.label} ${data.source}`;
    wanted.set(data.id, element);
  }
  cy.batch(() => {
    cy.elements((held) => wanted.get(held.id())?.data.look !== held.data("look")).remove();
    cy.add([...wanted.values()].filter(({ data }) => !cy.hasElementWithId(data.id)));
    cy.nodes(".chosen").removeClass("chosen");
    cy.nodes((node) => node.data("subject") === state.cursor)
      .filter(".tile, .loose")
      .addClass("chosen");
  });
}

let syncing = 0;
cy.on("viewport", () => {
  byId("tip").hidden = true;
  syncing ||= requestAnimationFrame(() => {
    syncing = 0;
    sync();
  });
});

// The wheel scrolls, as on any page. With Ctrl or Cmd, or as a pinch, it zooms.
byId("viewport").addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    event.stopPropagation();
    const step = event.deltaMode ? 24 : 1;
    const pinch = Math.exp(-Math.max(-25, Math.min(event.deltaY * step, 25)) / 100);
    if (event.ctrlKey || event.metaKey) zoomBy(pinch, { x: event.offsetX, y: event.offsetY });
    else move(-event.deltaX * step, -event.deltaY * step);
  },
  { capture: true, passive: false },
);

function point(node, over) {
  canvas.classList.toggle("pointing", over);
  node.toggleClass("under", over).connectedEdges().toggleClass("near", over);
  const [entry, tip] = [node.data("entry"), byId("tip")];
  tip.hidden = !(over && entry);
  if (tip.hidden) return;
  const owners = ownersOf(entry).join(", ");
  show(tip, make("b", entry.name), make("span", owners), make("p", entry.description));
  const { x, y } = node.renderedPosition();
  const left = Math.min(x - tip.offsetWidth / 2, cy.width() - tip.offsetWidth - 8);
  const top = y + 24 + tip.offsetHeight < cy.height() ? y + 24 : y - 24 - tip.offsetHeight;
  tip.style.translate = `${Math.max(8, left)}px ${top}px`;
}

cy.on("mouseover", "node", ({ target }) => point(target, true));
cy.on("mouseout", "node", ({ target }) => point(target, false));
cy.on("tap", "node", ({ target }) => choose(target.data("subject")));
canvas.addEventListener("mouseleave", () => (byId("tip").hidden = true));
