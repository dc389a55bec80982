package write_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// schema is the same on every engine but for SERIAL, which each replaces.
const schema = `
CREATE TABLE customers (id SERIAL, tenant_id int NOT NULL, name varchar(20), email varchar(50) UNIQUE, ssn varchar(20), pin varchar(20), boss_id int,
  FOREIGN KEY (boss_id) REFERENCES customers (id) ON DELETE SET NULL);
CREATE TABLE orders (id SERIAL, tenant_id int NOT NULL, customer_id int, status varchar(10) NOT NULL DEFAULT 'pending', note varchar(20),
  total decimal(8,2) CHECK (total >= 0), fee decimal(8,2), doubled decimal(10,2) GENERATED ALWAYS AS (total * 2) STORED,
  FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE);
CREATE TABLE items (order_id int NOT NULL, line int NOT NULL, note varchar(20), PRIMARY KEY (order_id, line),
  FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
CREATE TABLE invoices (id SERIAL, order_id int, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
CREATE TABLE feedback (tenant_id int, note varchar(20));
CREATE VIEW open_orders AS SELECT id, tenant_id, note FROM orders;
INSERT INTO customers (tenant_id, name, email, ssn) VALUES (1, 'Ana', 'ana@one.example', '111'), (2, 'Bo', 'bo@two.example', '222'), (3, 'Cy', 'cy@three.example', '333'), (1, 'Di', NULL, NULL);
INSERT INTO orders (tenant_id, customer_id, status, total) VALUES (1, 1, 'pending', 10), (2, 2, 'pending', 20), (3, 3, 'pending', 30), (1, 1, 'paid', 40), (1, NULL, 'pending', 50), (3, 4, 'pending', 60);
INSERT INTO items VALUES (1, 1, NULL), (1, 2, NULL), (2, 1, NULL), (3, 1, NULL);
INSERT INTO invoices (order_id) VALUES (5)`

const (
	own      = "tenant_id = caller.tenant"
	ownOrder = "order_id IN (SELECT id FROM orders WHERE tenant_id = caller.tenant)"
)

var roles = map[string]weir.Role{
	"support": {
		"customers":   {Read: own, Create: own, Update: own, Delete: own, Hide: []string{"ssn"}, WriteOnly: []string{"pin"}, Mask: map[string]string{"email": "'***'"}},
		"orders":      {Read: own, Create: own + " AND status = 'pending'", Update: own + " AND status = 'pending'", Delete: own, Immutable: []string{"fee"}},
		"items":       {Read: ownOrder, Create: ownOrder, Update: ownOrder, Delete: ownOrder},
		"feedback":    {Read: own, Create: own + " AND note <> 'spam'", Delete: own},
		"open_orders": {Read: own, Update: own},
	},
	"careless": {"orders": {Read: own + " AND total < 100", Create: "true", Update: "true", Hide: []string{"id", "tenant_id"}}},
	"reader":   {"orders": {Read: own}},
	"admin":    {"*": {Read: "true", Create: "true", Update: "true", Delete: "true"}},
}

func tenant(n int) weir.Caller {
	return weir.Caller{ID: "agent", Role: "support", Attrs: map[string]any{"tenant": n}}
}

var admin = weir.Caller{Role: "admin"}

// shop is a fresh database on one engine.
type shop struct {
	testing.TB
	server
	url string
	g   *weir.Gateway
	w   *weir.Writer
}

func eachEngine(t *testing.T, test func(*testing.T, *shop)) {
	for _, s := range servers {
		t.Run(s.name, func(t *testing.T) { test(t, newShop(t, s, schema)) })
	}
}

func newShop(t testing.TB, s server, sql string) *shop {
	sh := &shop{TB: t, server: s, url: s.start(t, strings.ReplaceAll(sql, "SERIAL", s.serial))}
	config := weir.Config{Roles: roles, Timezone: "Europe/Berlin", Limits: weir.Limits{MaxWriteRows: 20, MaxRows: 10_000, Timeout: 2 * time.Minute}}
	if sql != schema {
		config.Roles = map[string]weir.Role{"admin": roles["admin"]}
	}
	sh.g = must(weir.New(t.Context(), weir.Options{Config: config, Engines: map[string]engine.Engine{"shop": must(s.open(sh.url))}}))
	t.Cleanup(func() { _ = sh.g.Close() })
	sh.w = sh.writerAt(sh.url)
	return sh
}

func (s *shop) writerAt(url string) *weir.Writer {
	w := must(weir.NewWriter(s.g, map[string]engine.Writer{"shop": must(s.openWriter(url))}))
	s.Cleanup(func() { _ = w.Close() })
	return w
}

func (s *shop) rows(sql string) string {
	return string(must(json.Marshal(must(s.g.Query(s.Context(), admin, weir.Request{SQL: sql})).Rows)))
}

// state is every row of the tenants that pass the test.
func (s *shop) state(test string) string {
	return fmt.Sprint(
		s.rows("SELECT * FROM customers WHERE tenant_id "+test+" ORDER BY id"),
		s.rows("SELECT * FROM orders WHERE tenant_id "+test+" ORDER BY id"),
		s.rows("SELECT i.* FROM items i JOIN orders o ON o.id = i.order_id WHERE tenant_id "+test+" ORDER BY 1, 2"),
		s.rows("SELECT * FROM feedback WHERE tenant_id "+test+" ORDER BY 1, 2"),
		s.rows("SELECT * FROM invoices ORDER BY id"))
}

func reply(result *weir.WriteResult, err error) string {
	text, _ := weir.WriteReply(result, err)
	return string(text)
}

func (s *shop) commit(caller weir.Caller, request string) string {
	return reply(s.w.Commit(s.Context(), caller, []byte(request)))
}

func (s *shop) preview(caller weir.Caller, request string) string {
	p, err := s.w.Preview(s.Context(), caller, []byte(request))
	if err != nil {
		return reply(nil, err)
	}
	return reply(&p.WriteResult, nil)
}

func (s *shop) has(got string, wants ...string) {
	s.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			s.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
