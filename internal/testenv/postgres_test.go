package testenv

import "testing"

func TestPostgresKeepsItsDataOverARestart(t *testing.T) {
	server := OwnPostgres(t)
	url := server.Database(t, "CREATE TABLE t (s text)", "INSERT INTO t VALUES ('é')")
	server.Stop()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	if got := Psql(t, url, "SELECT upper(s), 1 FROM t"); got != "É|1" {
		t.Errorf("got %q", got)
	}
}

func TestDatabasesAreApart(t *testing.T) {
	Postgres(t, "CREATE TABLE t ()")
	if got := Psql(t, Postgres(t), "SELECT to_regclass('t') IS NULL"); got != "t" {
		t.Errorf("got %q", got)
	}
}
