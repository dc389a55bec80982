package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weir/weir/internal/testenv"
)

func TestATenantSeesItsOwnRows(t *testing.T) {
	t.Setenv("API_KEY", "k")
	pool, err := pgxpool.New(t.Context(), testenv.Postgres(t, "CREATE TABLE orders AS SELECT i AS tenant_id, 'x' AS internal_note FROM generate_series(1, 5) i"))
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	handler, err := newHandler(t.Context(), pool)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{"k": `\"rows\":[[3]]`, "other": "not known"} {
		r := httptest.NewRequest("POST", "/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"query","arguments":{"sql":"SELECT * FROM orders"}}}`))
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("Authorization", "Bearer "+key)
		w := httptest.NewRecorder()
		if handler.ServeHTTP(w, r); !strings.Contains(w.Body.String(), want) {
			t.Error(w.Body)
		}
	}
}
