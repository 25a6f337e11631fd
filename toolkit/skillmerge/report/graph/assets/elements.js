// Building the page. A registry's text only ever becomes a text node, never markup.

const byId = (id) => document.getElementById(id);
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const twoPlaces = (score) => score.toFixed(2);

/** An element such as "p.note", with children. A leading plain object sets its properties. */
function make(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, children);
}

function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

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

function statusTag({ merge, status }) {
  return make(merge?.blockers.length ? "span.blocked" : "span", status);
}
