// The page's one state, and the only way to change it. The address, what the browser remembers and
// everything on screen follow from it.

const PLAN = { id: "plan" };
const UNREAD = { id: "unread" };
const NO_FILTERS = {
  query: "",
  owner: "",
  status: "",
  hidden: "",
  settled: "",
  threshold: data.threshold,
};
const ADDRESSED = { ...NO_FILTERS, view: "clusters", colour: "verdict" };

let state = {
  ...ADDRESSED, // `hidden` holds verdicts, with commas
  open: undefined, // in the panel: a cluster, an entry in none, PLAN, UNREAD or an unknown id
  cursor: undefined, // the row that keys move from; it stays when the panel is closed
  choices: {}, // by cluster id
  undoable: [], // for each decision, the choices that it replaced
  reason: undefined, // as typed so far, while a dismissal waits for it
  theme: undefined, // until the reader picks one, the system's
  filtersOpen: innerWidth >= 720 && innerHeight >= 700,
  rows: 40, // how many the list holds; more are added as the reader nears its end
};
let shown, plan, effect; // what follows from it

/**
 * With `push`, Back returns to the state before, as it does whenever the panel opens or closes.
 * With `restored`, the change comes from the address or from storage, and is not recorded anew.
 */
function update(change, { push = false, restored = false } = {}) {
  const before = shown ? state : {};
  state = { ...state, ...change };
  const differs = (key) => state[key] !== before[key];
  if (differs("choices")) {
    plan = planned();
    effect = effectOf(plan.merges);
  }
  shown = filtered();
  if (!("open" in change) && Object.keys(NO_FILTERS).some(differs)) {
    const stays = shown.listed.includes(state.cursor) && !(differs("query") && state.query);
    if (!stays) state.cursor = state.query ? shown.listed[0] : state.open && shown.clusters[0];
    if (state.open?.seats) state.open = state.cursor;
  }
  if (state.open?.seats) state.cursor = state.open;
  if (differs("open")) state.reason = undefined;
  shown.focus = state.view === "clusters" && state.cursor?.seat ? state.cursor : undefined;

  if (!restored) remember(before);
  showAddress(!restored && (push || !state.open !== !before.open));
  showFrame(before);
  showDetail(before);
  showGraph(before);
  showEmpty();
}

/** What passes the filters. A cluster may meet each of them through a different member. */
function filtered() {
  const query = state.query.trim().toLowerCase();
  const terms = query.split(/\s+/).filter(Boolean);
  const textOf = (e) =>
    (e.text ??= [e.id, e.name, e.description, ...e.owners].join("\n").toLowerCase());
  const owned = (entry) => !state.owner || ownersOf(entry).includes(state.owner);
  const says = (entry, term) => textOf(entry).includes(term);
  const passes = (members, title = "") =>
    members.some(owned) &&
    terms.every((term) => title.includes(term) || members.some((member) => says(member, term)));
  const wanted = clusters.filter(
    (cluster) =>
      !state.hidden.includes(cluster.verdict) &&
      (needsReview(cluster) || state.settled || query || state.view === "all") &&
      (cluster.score ?? Infinity) >= state.threshold &&
      (!state.status || state.status === (choiceOf(cluster).status ?? "undecided")) &&
      passes(
        cluster.members,
        terms.length ? `${cluster.id} ${titleOf(cluster)}`.toLowerCase() : "",
      ),
  );
  const loose = entries.filter((entry) => entry.seat && passes([entry]));
  const narrowed = Boolean(query || state.owner);
  const listed = [...wanted, ...(query || state.view === "all" ? loose : [])];
  const distance = (subject) => {
    const own = (subject.members ?? [subject]).map(({ name }) => name.toLowerCase());
    if (own.includes(query)) return 0;
    return own.some((name) => terms.every((term) => name.includes(term))) ? 1 : 2;
  };
  const tiers = query ? Map.groupBy(listed, distance) : new Map([[0, listed]]);
  const hit = (entry) => (query ? terms.some((term) => says(entry, term)) : owned(entry));
  return {
    ...{ clusters: wanted, loose, narrowed, hits: new Set(entries.filter(hit)) },
    listed: [0, 1, 2].flatMap((tier) => tiers.get(tier) ?? []),
  };
}

// The address: #c-92ac6e6d, #skill=skills/vat or #plan, then any filter, as in &owner=@acme/data.

function address() {
  const { open } = state;
  const part = (key, value) => `${key}=${encodeURIComponent(String(value).toWellFormed())}`;
  const settings = Object.keys(ADDRESSED).filter((key) => state[key] !== ADDRESSED[key]);
  const subject = open?.links ? part(kind, open.id) : open && encodeURIComponent(open.id);
  const parts = [subject, ...settings.map((key) => part(key, state[key]))].filter(Boolean);
  return location.href.split("#")[0] + (parts.length ? `#${parts.join("&")}` : "");
}

/** The part of the state that the address holds. */
function addressed() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const oneOf = (key, values) => values.find((value) => value === parts.get(key)) ?? ADDRESSED[key];
  const threshold = parseFloat(parts.get("threshold"));
  const id =
    parts.get(kind) ?? [...parts].find(([key, value]) => !value && !(key in ADDRESSED))?.[0];
  const known = parts.has(kind) ? entries : [...clusters, PLAN, UNREAD];
  const subject = known.find((subject) => subject.id === id);
  return {
    open: subject?.cluster ?? subject ?? (id ? { id } : undefined),
    query: parts.get("query") ?? "",
    hidden: parts.get("hidden") ?? "",
    owner: oneOf("owner", entries.flatMap(ownersOf)),
    status: oneOf("status", ["undecided", "accepted", "skipped", "dismissed"]),
    settled: oneOf("settled", ["shown"]),
    view: oneOf("view", ["all"]),
    colour: oneOf("colour", ["owner"]),
    threshold: Number.isFinite(threshold) ? threshold : ADDRESSED.threshold,
  };
}

// Browsers limit how often the address may change, and a held key would pass that limit.
let nextAddress, addressTimer;
function writeAddress() {
  clearTimeout(addressTimer);
  if (nextAddress && nextAddress !== location.href) history.replaceState(null, "", nextAddress);
  nextAddress = undefined;
}

function showAddress(push) {
  if (push) {
    writeAddress();
    if (address() !== location.href) history.pushState(null, "", address());
    return;
  }
  clearTimeout(addressTimer);
  [nextAddress, addressTimer] = [address(), setTimeout(writeAddress, 80)];
}

addEventListener("popstate", () => {
  update(addressed(), { restored: true });
  if (state.open) focusDetail();
});

// What the browser remembers. Each cluster has a key of its own, so two tabs never undo each other.

const THEME_KEY = "skillmerge:theme";
const keyOf = (cluster) => `skillmerge:${cluster.id}:${cluster.stamp}`;

function remembered() {
  try {
    const stored = clusters.map((cluster) => [cluster.id, localStorage.getItem(keyOf(cluster))]);
    const choices = stored.flatMap(([id, text]) => (text ? [[id, JSON.parse(text)]] : []));
    return { choices: Object.fromEntries(choices), theme: localStorage.getItem(THEME_KEY) };
  } catch {
    return {}; // `remember` says so, when there is something to lose
  }
}

let forgetful = false;
function remember(before) {
  try {
    if (state.theme && state.theme !== before.theme) localStorage.setItem(THEME_KEY, state.theme);
    for (const cluster of clusters) {
      const choice = state.choices[cluster.id];
      if (choice === before.choices[cluster.id]) continue;
      if (choice) localStorage.setItem(keyOf(cluster), JSON.stringify(choice));
      else localStorage.removeItem(keyOf(cluster));
    }
  } catch {
    forgetful = true;
  }
}

addEventListener("storage", () => update(remembered(), { restored: true }));
