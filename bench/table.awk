# Turns lines of "server transport query key=value..." into a table of medians.
{
  for (i = 4; i <= NF; i++) {
    split($i, pair, "=")
    cell = $1 SUBSEP $2 SUBSEP $3 SUBSEP pair[1]
    # An insertion sort, since not every awk has one built in.
    for (n = ++count[cell]; n > 1 && value[cell, n - 1] > pair[2] + 0; n--) value[cell, n] = value[cell, n - 1]
    value[cell, n] = pair[2] + 0
  }
}

function median(server, transport, query, key,    cell) {
  cell = server SUBSEP transport SUBSEP query SUBSEP key
  return value[cell, int((count[cell] + 1) / 2)]
}

END {
  split("point aggregate rows", queries, " ")
  print "| Calls a second, stdio / HTTP | Point lookup | Aggregate | 1,000 rows | Its text | Start | Idle memory |"
  print "|---|---|---|---|---|---|---|"
  printf "| pgbench, no gateway |"
  for (q = 1; q <= 3; q++) printf " %d |", median("pgbench", "stdio", queries[q], "calls_s")
  print " | | |"
  last = split(servers, names, " ")
  for (s = 1; s <= last; s++) {
    name = names[s]
    printf "| %s |", name
    for (q = 1; q <= 3; q++) printf " %d / %d |", median(name, "stdio", queries[q], "calls_s"), median(name, "http", queries[q], "calls_s")
    printf " %d kB |", median(name, "stdio", "rows", "text_bytes") / 1000
    printf " %d / %d ms |", median(name, "stdio", "point", "startup_ms"), median(name, "http", "point", "startup_ms")
    printf " %d / %d MB |\n", median(name, "stdio", "point", "idle_rss_mb"), median(name, "http", "point", "idle_rss_mb")
  }
  if (servers !~ /weir/ || servers !~ /toolbox/) exit
  printf "| weir against toolbox |"
  for (q = 1; q <= 3; q++) {
    stdio = median("weir", "stdio", queries[q], "calls_s") / median("toolbox", "stdio", queries[q], "calls_s")
    http = median("weir", "http", queries[q], "calls_s") / median("toolbox", "http", queries[q], "calls_s")
    printf " %.2f / %.2f |", stdio, http
    logs += log(stdio) + log(http)
  }
  printf " | | |\n\nGeometric mean of the six: %.2f\n", exp(logs / 6)
}
