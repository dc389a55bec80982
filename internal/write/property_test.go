package write_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir"
)

// randomWrite aims at any tenant's rows, and signs what it writes with the caller's tenant.
func randomWrite(r *rand.Rand, tenant int) string {
	id := func() int { return 1 + r.IntN(1+r.IntN(25)) }
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	f := fmt.Sprintf
	table := pick("customers", "orders", "orders", "items")
	signed, key, parent := "note", "id", "customer_id"
	switch table {
	case "customers":
		signed, parent = "name", "boss_id"
	case "items":
		key, parent = "order_id", "order_id"
	}
	data := f(`{%q:"by %d"%s}`, signed, tenant, pick("", "", f(`,%q:%d`, parent, id()), f(`,%q:%d`, parent, id()), f(`,"tenant_id":%d`, 1+r.IntN(3))))
	where := pick(f(`{%q:%d}`, key, id()), f(`{%q:{"gte":%d}}`, key, id()), f(`{"NOT":{%q:%d}}`, key, id()), f(`{%q:{"contains":"by"}}`, signed),
		f(`{"OR":[{%q:%d},{%q:null}]}`, key, id(), signed), f(`{%q:{"in":[%d,%d,%d]}}`, key, id(), id(), id()),
		map[string]string{"customers": `{"orders":{"none":{"tenant_id":2}}}`, "orders": `{"customer.tenant_id":{"gt":0}}`, "items": `{"order.total":{"gt":0}}`}[table])
	switch n := r.IntN(10); {
	case n < 4 && table == "items":
		return create(table, f(`{"order_id":%d,"line":%d,"note":"by %d"}`, id(), id(), tenant))
	case n < 4:
		return create(table, pick(data, "["+data+","+data+"]"))
	case n < 9:
		return update(table, data, where)
	}
	return remove(table, where)
}

// tally counts each tenant's rows as its own replies tell of them.
type tally struct {
	sync.Mutex
	rows      map[string]int
	committed int
}

func (ta *tally) write(s *shop, r *rand.Rand, n int) {
	request := randomWrite(r, n)
	result, err := s.w.Commit(s.Context(), tenant(n), []byte(request))
	if err != nil {
		if code := err.(*weir.Error).Code; !code.Refusal() && code != weir.DataError && code != weir.Busy {
			s.Errorf("%s: %v: %v", request, err, err.(*weir.Error).Unwrap())
		}
		return
	}
	ta.Lock()
	defer ta.Unlock()
	ta.committed += min(result.Affected, 1)
	ta.rows[fmt.Sprint(result.Table, n)] += map[string]int{"create": 1, "delete": -1}[result.Op] * result.Affected
	for table, count := range result.Cascades {
		if table != "customers" { // whose boss_id is only cleared
			ta.rows[fmt.Sprint(table, n)] -= count
		}
	}
}

func TestRandomWritesStayInScope(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *shop) {
		ta := &tally{rows: map[string]int{"customers1": 2, "customers2": 1, "orders1": 3, "orders2": 1, "items1": 2, "items2": 1}}
		r, untouched := rand.New(rand.NewPCG(1, 1)), s.state("= 3")
		for range 20 {
			n := 1 + r.IntN(2)
			others := s.state(fmt.Sprint("<> ", n))
			for range 10 {
				ta.write(s, r, n)
			}
			if s.state(fmt.Sprint("<> ", n)) != others {
				t.Fatalf("tenant %d changed another's rows", n)
			}
		}
		var wg sync.WaitGroup
		for seed := range 4 {
			wg.Go(func() {
				r := rand.New(rand.NewPCG(2, uint64(seed)))
				for range 100 {
					ta.write(s, r, 1+seed%2)
				}
			})
		}
		wg.Wait()

		t.Logf("%d of 600 writes changed rows", ta.committed)
		if s.state("= 3") != untouched || ta.committed < 50 {
			t.Errorf("tenant 3 has %s", s.state("= 3"))
		}
		from := map[string]string{"customers": "(SELECT tenant_id, name AS note FROM customers) t", "orders": "orders", "items": "(SELECT tenant_id, i.note FROM items i JOIN orders o ON o.id = order_id) t"}
		for name, count := range ta.rows {
			table, n := strings.TrimRight(name, "12"), name[len(name)-1:]
			s.has(s.rows(fmt.Sprintf("SELECT count(*), count(*) FILTER (WHERE note <> 'by %s') FROM %s WHERE tenant_id = %[1]s", n, from[table])), fmt.Sprintf("[[%d,0]]", count))
		}
		s.has(s.rows("SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id WHERE c.tenant_id <> o.tenant_id"), "[[6]]") // as it began
		s.has(s.rows("SELECT count(*) FROM customers a JOIN customers b ON b.id = a.boss_id WHERE a.tenant_id <> b.tenant_id"), "[[0]]")
	})
}

// Of callers who race to take one pending order, or with one key, exactly one writes.
func TestARaceHasOneWinner(t *testing.T) {
	eachEngine(t, func(_ *testing.T, s *shop) {
		for request, winner := range map[string]string{
			update("orders", `{"status":"paid"}`, `{"id":1}`):    `"affected":1,"committed":true,"op"`,
			withKey("k", create("orders", `{"note":"only me"}`)): `"affected":1,"committed":true,"op"`,
		} {
			replies := make([]string, 6)
			var wg sync.WaitGroup
			for i := range replies {
				wg.Go(func() { replies[i] = s.commit(tenant(1), request) })
			}
			wg.Wait()
			if all := strings.Join(replies, "\n"); strings.Count(all, winner) != 1 || strings.Contains(all, "error") {
				s.Error(all)
			}
		}
		s.has(s.rows("SELECT count(*) FROM orders WHERE note = 'only me'"), "[[1]]")
		s.has(s.preview(tenant(1), withKey("k", create("orders", `{ "note": "only me" }`))), `"replayed":true`)
		s.has(s.commit(tenant(1), withKey("k", create("orders", `{"note":"other"}`))), "used for another write")
		s.has(s.commit(tenant(2), withKey("k", create("orders", `{"note":"other"}`))), `"committed":true,"op"`)
	})
}
