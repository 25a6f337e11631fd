// Building the page. A registry's text only ever becomes a text node, never markup.

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const twoPlaces = (score) => score?.toFixed(2);
const distinctName = ({ id, name, label }) => (label === name ? name : id);
const names = (members) => members.map((member) => member.name).join(", ");

/** An element such as "p.note", with children. A leading plain object sets its properties. */
function make(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, children);
}

/** A child that is left out still takes a place, so that `show` finds the others where they were. */
function fill(element, ...children) {
  for (const child of children.flat(Infinity)) element.append(child || "");
  return element;
}

/** Give an element these children, changing only what differs: focus and scrolling stay. */
function show(element, ...children) {
  matchChildren(element, fill(document.createDocumentFragment(), children));
  return element;
}

function matchChildren(element, wanted) {
  const [old, fresh] = [[...element.childNodes], [...wanted.childNodes]];
  for (const node of old.slice(fresh.length)) node.remove();
  fresh.forEach((node, index) => (old[index] ? match(old[index], node) : element.append(node)));
}

function match(node, wanted) {
  if (node.nodeName !== wanted.nodeName || node.id !== wanted.id) return node.replaceWith(wanted);
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (value === node.getAttribute(name) || name === "open") continue;
    if (name === "style")
      node.style.cssText = wanted.style.cssText; // the policy bars the attribute
    else if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  for (const handler of ["onclick", "oninput", "onchange"]) node[handler] = wanted[handler];
  if (!node.matches("input, textarea")) return matchChildren(node, wanted);
  node.checked = wanted.checked;
  if (node.value !== wanted.value) node.value = wanted.value;
}

/** A sentence of skillmerge's own, with what it quotes in backticks set as code. */
const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? make("code", part) : part));
const section = (title, ...body) => make("section", make("h3", title), body);
const bullet = (line) => make("li", line);
const bullets = (lines) => make("ul.bullets", lines.map(bullet));
const link = (text, onclick) => make("button.link", { onclick }, text);
const keycap = (key) => make("kbd", { ariaHidden: "true" }, key);

function glyph({ colour, shape, hollow, small }) {
  const drawn = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [drawn("svg"), drawn("path")];
  svg.setAttribute("viewBox", small ? "-15 -15 30 30" : "-11 -11 22 22");
  svg.setAttribute("class", hollow ? "glyph hollow" : "glyph");
  svg.ariaHidden = "true";
  svg.style.color = `var(--${colour})`;
  path.setAttribute("d", data.shapes[shape]);
  return fill(svg, path);
}

const verdictTag = (verdict) => make("span.verdict", glyph(verdictMark(verdict)), capital(verdict));
