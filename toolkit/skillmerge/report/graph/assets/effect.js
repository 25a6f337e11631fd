// What each client would list after some merges. This follows clients/listing.py, and a test holds
// the two to the same figures.

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };

for (const client of data.clients) {
  client.rows = client.rows.map(([index, name, described, named, ...lengths]) => {
    const entry = entries[index];
    return { entry, name: name || entry.name, described, named, lengths };
  });
}

/** A merged skill's row: the blank that Python made for its folder, filled in. */
function mergedRow(client, { offer, name, description }) {
  const blank = client.blanks[offer.blank];
  if (!blank) return [];
  const letters = [...(description || offer.description)];
  const { longest, room } = client;
  let said = (
    longest && letters.length > longest ? [...letters.slice(0, longest - 1), "…"] : letters
  ).join("");
  if (client.escapes) said = said.replace(/[&<>"']/g, (letter) => ENTITIES[letter]);
  const [listedAs, ...texts] = blank.map((text) =>
    text.replace(/[\x01\x02]/g, (gap) => (gap === "\x01" ? name || offer.name : said)),
  );
  const size = (text) =>
    client.countsBytes ? new TextEncoder().encode(text).length : length(text);
  const [described, named] = texts.map((text) => Math.ceil(size(text) / room.unit) * room.unit);
  return [{ name: listedAs, described, named, lengths: texts.map(length) }];
}

/** The rows that fit within `limit`, and the rest. */
function fitting(rows, cost, limit, used, skips) {
  let left = (limit ?? Infinity) - used;
  const [taken, rest] = [[], []];
  for (const row of rows) {
    const fits = cost(row) <= left && (skips || !rest.length);
    (fits ? taken : rest).push(row);
    if (fits) left -= cost(row);
  }
  return [taken, rest];
}

function listingOf(client, merges) {
  const { room } = client;
  const gone = new Set(merges.flatMap(({ members, keep }) => members.filter((m) => m !== keep)));
  const rows = [
    ...client.rows.filter(({ entry }) => !gone.has(entry)),
    ...merges.flatMap((merge) => (merge.keep ? [] : mergedRow(client, merge))),
  ].sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
  const paid = (row) => (room.names_first ? row.named : 0);
  const spent = room.bundled + sum(rows, paid);
  const [described, rest] =
    room.described === 0
      ? [[], rows]
      : fitting(rows, (row) => row.described - paid(row), room.described, spent, room.skips);
  const [named, leftOut] = fitting(rest, (row) => row.named, room.named, room.bundled, room.skips);
  const characters = sum(described, (row) => row.lengths[0]) + sum(named, (row) => row.lengths[1]);
  return {
    described: described.length,
    named: named.length,
    leftOut: leftOut.length,
    tokens: Math.ceil(characters / rules.charactersPerToken),
  };
}

/** The registry's size, and each client's listing, after `merges`. */
const effectOf = (merges) => ({
  count: entries.length - sum(merges, ({ members }) => members.length - 1),
  tokens: sum(entries, ({ tokens }) => tokens) - sum(merges, ({ before, after }) => before - after),
  listings: data.clients.map((client) => listingOf(client, merges)),
});
const today = effectOf([]);
