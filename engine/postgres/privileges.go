package postgres

import "context"

// A role that the credential can become counts as its own.
const privilegesSQL = `
WITH mine AS (SELECT * FROM pg_catalog.pg_roles WHERE pg_catalog.pg_has_role(oid, 'MEMBER')),
tables AS (
  SELECT pg_catalog.format('%I.%I', n.nspname, c.relname) AS name FROM ` + userRelations + `
  WHERE c.relkind <> 'm' AND EXISTS (
    SELECT FROM mine WHERE pg_catalog.has_table_privilege(mine.oid, c.oid, 'DELETE, TRUNCATE')
                        OR pg_catalog.has_any_column_privilege(mine.oid, c.oid, 'INSERT, UPDATE'))),
ways AS (
  SELECT 'it can create roles' AS way WHERE EXISTS (SELECT FROM mine WHERE rolcreaterole)
  UNION ALL SELECT 'it can create databases' WHERE EXISTS (SELECT FROM mine WHERE rolcreatedb)
  UNION ALL SELECT 'it has the role ' || rolname FROM mine WHERE rolname IN ('pg_write_server_files', 'pg_execute_server_program')
  UNION ALL SELECT 'it can create schemas' WHERE pg_catalog.has_database_privilege(pg_catalog.current_database(), 'CREATE')
  UNION ALL SELECT 'it can create tables in ' || pg_catalog.string_agg(nspname, ', ' ORDER BY nspname) FROM pg_catalog.pg_namespace
            WHERE nspname !~ '^pg_' AND pg_catalog.has_schema_privilege(oid, 'CREATE') HAVING count(*) > 0
  UNION ALL SELECT 'it can change rows in ' || min(name) || CASE WHEN count(*) > 1 THEN ' and ' || count(*) - 1 || ' more' ELSE '' END
            FROM tables HAVING count(*) > 0)
SELECT 'it is a superuser' WHERE EXISTS (SELECT FROM mine WHERE rolsuper)
UNION ALL SELECT way FROM ways WHERE NOT EXISTS (SELECT FROM mine WHERE rolsuper)`

// Privileges lists the ways in which the credential could write.
func (e *Engine) Privileges(ctx context.Context) (ways []string, err error) {
	err = e.each(ctx, privilegesSQL, func(row []any) { ways = append(ways, row[0].(string)) })
	return ways, err
}
