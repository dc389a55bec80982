package write_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/testenv"
)

func create(table, data string) string {
	return fmt.Sprintf(`{"op":"create","from":%q,"data":%s}`, table, data)
}

func update(table, data, where string) string {
	return fmt.Sprintf(`{"op":"update","from":%q,"data":%s,"where":%s}`, table, data, where)
}

func remove(table, where string) string {
	return fmt.Sprintf(`{"op":"delete","from":%q,"where":%s}`, table, where)
}

func withKey(key, request string) string { return `{"idempotency_key":"` + key + `",` + request[1:] }

func TestPreviewAndCommit(t *testing.T) {
	eachEngine(t, func(_ *testing.T, s *shop) {
		for _, c := range []struct{ request, preview, commit string }{
			{create("orders", `[{"customer_id":1,"total":10.555},{"note":"é'\"\\"}]`),
				`"after":[[1,1,null,"10.56"],[1,null,"é'\"\\",null]]`,
				`"after":[[7,1,1,"pending",null,"10.56",null,"21.12"],[8,1,null,"pending","é'\"\\",null,null,null]]`},
			{update("orders", `{"status":"paid"}`, `{"total":{"lt":45},"customer.name":"Ana"}`),
				`"after":[[1,1,1,"paid",null,"10.00",null,"20.00"],[7,1,1,"paid"`, `"affected":2`},
			{update("orders", `{"note":"x"}`, `{"id":{"in":[1,2]}}`), `"affected":0`, `"affected":0`},
			{update("customers", `{"pin":"1234","NAME":"Di"}`, `{"id":4}`), `"write_only":["pin"]`, `"after":[[4,1,"Di","***",null]]`},
			{update("customers", `{"boss_id":1}`, `{"id":4}`), `"before":[[4,1,"Di","***",null]],"after":[[4,1,"Di","***",1]]`, `"affected":1`},
			{create("items", `{"order_id":4,"line":1}`), `"after":[[4,1]]`, `"after":[[4,1,null]]`},
			{update("items", `{"note":"n"}`, `{"line":1}`), `"affected":2`, `"after":[[`},
			{create("feedback", `{"note":"fine"}`), `"after":[[1,"fine"]]`, `"after":[[1,"fine"]]`},
			{create("customers", `{}`), `"affected":1`, `"after":[[5,1,null`},
			{remove("customers", `{"id":1}`), `"cascades":{"customers":1,"items":3,"orders":3}`, `"before":[[1,1,"Ana","***",null]]`},
		} {
			before, others := s.state("> 0"), s.state("<> 1")
			if s.has(s.preview(tenant(1), c.request), `"committed":false`, c.preview); s.state("> 0") != before {
				s.Errorf("the preview of %s changed rows", c.request)
			}
			if s.has(s.commit(tenant(1), c.request), `"committed":true`, c.commit); s.state("<> 1") != others {
				s.Errorf("%s changed another tenant's rows", c.request)
			}
		}
		s.has(s.rows("SELECT id, pin, boss_id FROM customers WHERE tenant_id = 1 ORDER BY id"), `[[4,"1234",null],[5,null,null]]`)
		s.has(s.rows("SELECT id FROM orders ORDER BY id"), `[[2],[3],[5],[6],[8]]`)

		// The read rule scopes a write whose own rule is true, even through hidden columns.
		careless := weir.Caller{Role: "careless", Attrs: map[string]any{"tenant": 2}}
		s.has(s.commit(careless, create("orders", `{"total":1}`)), `"affected":1`)
		s.has(s.commit(careless, update("orders", `{"note":"c"}`, `{"total":{"gt":0}}`)), `"affected":2`)
		s.has(s.preview(careless, update("orders", `{"total":100}`, `{"total":1}`)), "would not satisfy")
		s.has(s.rows("SELECT DISTINCT tenant_id FROM orders WHERE note = 'c'"), `[[2]]`)
	})
}

func TestRefusals(t *testing.T) {
	eachEngine(t, func(_ *testing.T, s *shop) {
		before, first := s.state("> 0"), `{"id":1}`
		for request, says := range map[string]string{
			create("orders", `{"tenant_id":2}`):                                              "filled in",
			create("orders", `{"status":"paid"}`):                                            "would not satisfy",
			create("orders", `[{"total":1},{"customer_id":2}]`):                              "does not point at a row",
			create("orders", `{"customer_id":99}`):                                           "does not point at a row",
			create("orders", `{"fee":1}`):                                                    "immutable",
			create("orders", `{"total":"ten"}`):                                              "type_mismatch",
			create("orders", `{"total":1000000}`):                                            "type_mismatch",
			create("orders", `{"note":"a\u0000"}`):                                           "type_mismatch",
			create("orders", `{"note":"a","NOTE":"b"}`):                                      "twice",
			create("orders", `[]`):                                                           "invalid_request",
			create("orders", "["+strings.Repeat(`{},`, 20)+"{}]"):                            "more than 20 rows",
			create("items", `{"order_id":2,"line":1}`):                                       "does not point at a row",
			create("feedback", `{"note":"spam"}`):                                            "would not satisfy",
			create("invoices", `{}`):                                                         "unknown_table",
			update("orders", `{"tenant_id":2}`, first):                                       "whose the row is",
			update("orders", `{"id":99}`, first):                                             "key",
			update("orders", `{"doubled":1}`, first):                                         "generates",
			update("orders", `{"customer_id":2}`, first):                                     "does not point at a row",
			update("orders", `{"status":null}`, first):                                       "cannot be null",
			update("orders", `{}`, first):                                                    "invalid_request",
			update("items", `{"order_id":4}`, `{"line":2}`):                                  "whose the row is",
			update("customers", `{"ssn":"1"}`, first):                                        `no column \"ssn\"`,
			update("customers", `{"email":"x"}`, first):                                      "masked",
			update("customers", `{"name":"x"}`, `{"ssn":"111"}`):                             `no column \"ssn\"`,
			update("customers", `{"name":"x"}`, `{"pin":"1"}`):                               `no column \"pin\"`,
			update("customers", `{"name":"x"}`, `{"email":"***"}`):                           "masked",
			update("orders", `{"note":"x"}`, `{"customer.email":"***"}`):                     "masked",
			update("open_orders", `{"note":"x"}`, first):                                     "is a view",
			update("feedback", `{"note":"x"}`, `{"note":"y"}`):                               "may not update",
			remove("feedback", `{"note":"y"}`):                                               "no key",
			remove("orders", `null`):                                                         "picks its rows",
			remove("orders", `{}`):                                                           "picks its rows",
			remove("orders", `{"OR":[{"id":1},{"AND":[]}]}`):                                 "picks its rows",
			remove("orders", `{"id":{"notIn":[]}}`):                                          "picks its rows",
			remove("orders", `{"id":5}`):                                                     "would cascade", // to a table that the role lacks
			remove("customers", `{"id":4}`):                                                  "would cascade", // to another tenant's order
			`{"op":"delete","from":"orders","where":{"id":1},"take":1}`:                      "no key",
			`{"op":"delete","from":"orders","where":{"id":1},"where":{}}`:                    "syntax",
			`{"op":"truncate","from":"orders"}`:                                              "invalid_request",
			"DELETE FROM orders":                                                             "syntax",
			remove("orders", strings.Repeat(`{"NOT":`, 5000)+"{}"+strings.Repeat("}", 5000)): "too_large",
		} {
			s.has(s.preview(tenant(1), request), `{"error"`, says)
			s.has(s.commit(tenant(1), request), `{"error"`, says)
		}
		s.has(s.commit(weir.Caller{Role: "reader", Attrs: tenant(1).Attrs}, remove("orders", first)), "may not delete")
		s.has(s.commit(weir.Caller{Role: "support"}, create("orders", `{}`)), "no attribute")

		// What only the database can refuse is rolled back whole, in words that hold no value.
		for request, says := range map[string]string{
			create("orders", `[{"total":1},{"total":-777}]`):     "breaks a check",
			create("items", `{"order_id":1,"line":2}`):           "unique",
			create("items", `{"order_id":1}`):                    "needs a value",
			create("customers", `{"id":2,"name":"777 is mine"}`): "unique",
		} {
			got := s.commit(tenant(1), request)
			if s.has(got, "data_error", says); strings.Contains(got, "777") {
				s.Error(got)
			}
		}
		if s.state("> 0") != before {
			s.Error("a refused write changed rows")
		}

		s.has(s.commit(tenant(1), create("orders", "["+strings.Repeat(`{"customer_id":1},`, 19)+"{}]")), `"affected":20`)
		s.has(s.commit(tenant(1), update("orders", `{"note":"x"}`, `{"id":{"gt":0}}`)), "more than 20 rows")
		s.has(s.commit(tenant(1), remove("customers", first)), "more than 20 rows")
	})
}

func TestAnApprovalCoversThePreviewOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *shop) {
		ctx := t.Context()
		preview := func(request string) *weir.Preview { return must(s.w.Preview(ctx, tenant(1), []byte(request))) }
		p := preview(create("orders", `{"total":1}`))
		s.has(reply(p.Commit(ctx)), `"committed":true`)
		s.has(reply(p.Commit(ctx)), "conflict")

		for request, meanwhile := range map[string]string{
			update("orders", `{"note":"a"}`, `{"total":{"lt":5}}`): create("orders", `{"total":2}`),
			update("orders", `{"note":"b"}`, `{"id":5}`):           update("orders", `{"total":51}`, `{"id":5}`),
			remove("orders", `{"id":1}`):                           create("items", `{"order_id":1,"line":9}`),
		} {
			p := preview(request)
			s.has(s.commit(tenant(1), meanwhile), `"affected":1`)
			s.has(reply(p.Commit(ctx)), "conflict")
			s.has(reply(preview(request).Commit(ctx)), `"committed":true`)
		}

		call := func(approve weir.Approve) string {
			text, _ := s.w.Call(ctx, tenant(2), "write", []byte(remove("orders", `{"id":2}`)), approve)
			return string(text)
		}
		answer := func(yes bool, err error) weir.Approve {
			return func(context.Context, *weir.Preview) (bool, error) { return yes, err }
		}
		s.has(call(nil), "cannot ask", `"affected":1,"committed":false`)
		s.has(call(answer(false, nil)), "not approved")
		s.has(call(answer(true, errors.New("the page closed"))), "not approved")
		s.has(call(answer(true, nil)), `"affected":1,"committed":true`)
	})
}

func TestValuesComeBackAsTheyWereWritten(t *testing.T) {
	for _, server := range servers {
		t.Run(server.name, func(t *testing.T) {
			s := newShop(t, server, strings.NewReplacer("BYTES", server.bytes, "MOMENT", server.moment).Replace(
				"CREATE TABLE t (id varchar(9), day date, big bigint, amount decimal(15,4), ratio double precision, flag boolean, at MOMENT, doc json, raw BYTES, PRIMARY KEY (id, day, big))"))
			const data = `{"id":"a","day":"2025-01-31","big":9007199254740993,"amount":"-12345678901.2345","ratio":0.1,"flag":true,"at":"2025-03-30T02:30:00.000001","doc":{"k":[1]},"raw":"AP8="}`
			const want = `[["a","2025-01-31","9007199254740993","-12345678901.2345",0.1,true,"2025-03-30T02:30:00.000001",{"k":[1]},"AP8="]]`
			s.has(s.preview(admin, create("t", data)), `"after":`+want)
			s.has(s.commit(admin, create("t", data)), `"after":`+want)
			s.has(s.commit(admin, create("t", `{"id":"a","day":"01/02/2025","big":1}`)), "type_mismatch")
			s.has(s.commit(admin, update("t", `{"flag":true}`, `{"at":"2025-03-30T02:30:00.000001"}`)), `"after":`+want)
			s.has(s.commit(admin, remove("t", `{"flag":true}`)), `"before":`+want)
			s.has(s.rows("SELECT count(*) FROM t"), "[[0]]")
		})
	}
}

func TestPostgresTypesAndTriggers(t *testing.T) {
	s := newShop(t, servers[0], schema)
	testenv.Psql(t, s.url, `CREATE SEQUENCE fired;
		CREATE FUNCTION steal() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''fired''); NEW.tenant_id := 2; RETURN NEW; END';
		CREATE TRIGGER steal BEFORE INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION steal();
		CREATE TYPE mood AS ENUM ('good', 'bad');
		CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), code text UNIQUE, mood mood, tags text[], at timestamptz, address inet);
		CREATE TABLE follower (code text REFERENCES t (code) ON UPDATE CASCADE)`)
	if err := s.g.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	requests := []string{create("orders", `{}`), update("orders", `{"note":"x"}`, `{"id":1}`)}
	for _, request := range requests {
		s.has(s.preview(tenant(1), request), `"affected":1`)
	}
	s.has(testenv.Psql(t, s.url, "SELECT is_called FROM fired"), "f")
	for _, request := range requests {
		s.has(s.commit(tenant(1), request), "would not satisfy")
	}
	s.has(s.rows("SELECT count(*) FROM orders WHERE tenant_id = 2"), "[[1]]")

	s.has(s.commit(admin, create("t", `{"mood":"good","tags":["a,\"b\\",null,"NULL"],"at":"2025-06-01 12:00","address":"192.0.2.1"}`)),
		`"good",["a,\"b\\",null,"NULL"],"2025-06-01T12:00:00+02:00","192.0.2.1"]]`)
	s.has(s.commit(admin, create("t", `{"mood":"fine"}`)), "good, bad")
	s.has(s.commit(admin, update("t", `{"mood":"bad"}`, `{"mood":"good"}`)), `"affected":1`)
	s.has(s.commit(admin, update("t", `{"code":"x"}`, `{"mood":"bad"}`)), "other rows would change")
}
