// What each key and control does, and the first drawing.

const panelCoversList = () => innerWidth < 720;

/** Open what was clicked in the list or the graph. */
function choose(subject) {
  update({ open: subject }, { push: Boolean(state.open && !state.open.seats) });
  if (panelCoversList() || document.activeElement !== list) focusDetail();
}

/** Follow a link, lifting the filters if they hide where it leads. */
function follow(subject) {
  const hidden = subject.members && !shown.clusters.includes(subject);
  const lifted = hidden && { ...NO_FILTERS, settled: subject.settled ? "shown" : "" };
  update({ ...lifted, open: subject }, { push: true });
  focusDetail();
}

/** The row this far from the cursor, stopping at the ends. */
function rowAt(rows) {
  const index = shown.listed.indexOf(state.cursor) + rows;
  return shown.listed[Math.max(0, Math.min(index, shown.listed.length - 1))];
}

function browse(rows) {
  const row = rowAt(rows);
  if (row) update(panelCoversList() ? { cursor: row } : { open: row });
}

function read(rows) {
  const row = rowAt(rows);
  if (row) update({ open: row });
  focusDetail();
}

/** An action on the open cluster. */
const onCluster = (action) => () =>
  state.open?.members ? action(state.open) : say("Open a cluster first: press j.", "refusal");

function copyCommand() {
  const none = { why: "Open a cluster or the plan first." };
  const { open } = state;
  const { apply, why } = open === PLAN ? planCommands() : open?.members ? commandsOf(open) : none;
  if (apply) copy(apply);
  else say(`Nothing was copied. ${why}`, "refusal");
}

function editName() {
  if (!byId("name")) return say("This merge has no name to edit.", "refusal");
  byId("name").focus();
  byId("name").select();
}

const PAN = 120;
const KEYS = {
  "/": () => (panelCoversList() && update({ open: undefined }), search.focus(), search.select()),
  "?": () => byId("keys").showModal(),
  j: () => read(1),
  k: () => read(-1),
  a: onCluster((cluster) => decide(cluster, "accepted")),
  s: onCluster((cluster) => decide(cluster, "skipped")),
  d: onCluster(askReason),
  n: onCluster(editName),
  b: onCluster(liftAll),
  u: undo,
  p: () => (state.open === PLAN ? update({ open: state.cursor }, { push: true }) : follow(PLAN)),
  c: copyCommand,
  v: () => update({ view: state.view === "all" ? "clusters" : "all" }),
  o: () => update({ colour: state.colour === "owner" ? "verdict" : "owner" }),
  t: () => update({ theme: root.dataset.theme === "dark" ? "light" : "dark" }),
  "+": () => zoomBy(1.3),
  "=": () => zoomBy(1.3),
  "-": () => zoomBy(1 / 1.3),
  0: () => frame(0),
  Escape: () => update(state.reason === undefined ? { open: undefined } : { reason: undefined }),
};
for (let digit = 1; digit <= 9; digit++) {
  KEYS[digit] = onCluster((cluster) => toggleMember(cluster, cluster.members[digit - 1]));
}
const KEYS_IN = {
  search: {
    ArrowDown: () => (list.focus(), browse(-Infinity)),
    Enter: () => (list.focus(), shown.listed.length && choose(shown.listed[0])),
    Escape: () => (search.value ? update({ query: "" }) : list.focus()),
  },
  reason: { Enter: dismiss, Escape: KEYS.Escape },
  list: {
    ArrowDown: () => browse(1),
    ArrowUp: () => browse(-1),
    PageDown: () => browse(8),
    PageUp: () => browse(-8),
    Home: () => browse(-Infinity),
    End: () => browse(Infinity),
    Enter: () => read(0),
  },
  canvas: {
    ArrowDown: () => move(0, -PAN),
    ArrowUp: () => move(0, PAN),
    ArrowLeft: () => move(PAN, 0),
    ArrowRight: () => move(-PAN, 0),
  },
};
const IN_A_FIELD = { Enter: focusDetail, Escape: focusDetail };

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typing = target.matches("#search, #reason, select");
  const general = target.matches(".edit > *") ? IN_A_FIELD : typing ? {} : KEYS;
  const action = KEYS_IN[target.id]?.[key] ?? general[key];
  if (!action || byId("keys").open) return;
  event.preventDefault();
  // A key that is held down must not decide clusters that nobody has seen.
  if (!(event.repeat && "as".includes(key))) action();
});

const BUTTONS = {
  "zoom-in": KEYS["+"],
  "zoom-out": KEYS["-"],
  fit: KEYS[0],
  theme: KEYS.t,
  "show-keys": KEYS["?"],
  "show-plan": KEYS.p,
  "show-filters": () => update({ filtersOpen: !state.filtersOpen }),
  close: () => update({ open: undefined }),
  reset: () => (update(NO_FILTERS), search.focus()),
  download,
};
for (const [id, action] of Object.entries(BUTTONS)) byId(id).onclick = action;
byId("toolbar").onchange = ({ target }) => update({ [target.name]: target.value });
byId("verdicts").onchange = ({ target }) =>
  update({ hidden: toggled(state.hidden.split(",").filter(Boolean), target.value).join() });
for (const id of ["owner", "status"]) byId(id).onchange = () => update({ [id]: byId(id).value });
byId("settled").onchange = ({ target }) => update({ settled: target.checked ? "shown" : "" });
search.oninput = () => update({ query: search.value });
slider.oninput = () => update({ threshold: slider.valueAsNumber });
list.onscroll = () => {
  const [held, left] = [
    list.children.length,
    list.scrollHeight - list.scrollTop - list.clientHeight,
  ];
  if (left < 1200 && held < shown.listed.length) update({ rows: held + 40 });
};
darkSystem.onchange = () => (update({}), restyle());

buildFrame();
state = { ...state, ...remembered() };
// Where the panel leaves the graph in view, the review starts at once, or resumes.
const first = clusters.find((cluster) => !cluster.settled && !choiceOf(cluster).status);
const opening = !location.hash && innerWidth >= 1180 && { open: first };
update({ ...addressed(), ...opening }, { restored: true });
if (state.open) focusDetail();
new ResizeObserver(resize).observe(byId("viewport"));
