// What each key and control does, and the first drawing.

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
  const typing =
    key === "Escape" ? target === search && search.value : target.matches("#search, select");
  const action = KEYS_IN[target.id]?.[key] ?? (!typing && KEYS[key]);
  if (!action || byId("keys").open) return;
  event.preventDefault();
  action();
});

const BUTTONS = {
  "zoom-in": "+",
  "zoom-out": "-",
  fit: 0,
  theme: "t",
  "show-keys": "?",
  close: "Escape",
};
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
