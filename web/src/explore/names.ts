// PostgreSQL's reserved words that a column is at all likely to be named.
const reserved = new Set(
  (
    "all analyse analyze and any array as asc authorization binary both case cast check collate collation column " +
    "constraint create cross current_date current_role current_time current_timestamp current_user default desc " +
    "distinct do else end except false fetch for foreign freeze from full grant group having in initially inner " +
    "intersect into is join lateral leading left like limit localtime natural not null offset on only or order " +
    "outer overlaps placing primary references returning right select session_user similar some symmetric table " +
    "then to trailing true union unique user using verbose when where window with"
  ).split(" "),
);

/** A column's name as a query must write it. */
export function quoteName(name: string): string {
  return /^[a-z_][a-z0-9_]*$/.test(name) && !reserved.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}
