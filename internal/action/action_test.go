package action_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/testenv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func file(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func lines(name string) []string {
	return slices.DeleteFunc(strings.Split(file(name), "\n"), func(l string) bool { return l == "" || l[0] == '#' || l[0] == '-' })
}

type database struct {
	*weir.Gateway
	direct engine.Engine
}

func open(t testing.TB, url string, config weir.Config) database {
	e := must(postgres.Open(url, ""))
	g := must(weir.New(t.Context(), weir.Options{Config: config, Engines: map[string]engine.Engine{"main": e}}))
	t.Cleanup(func() { _ = g.Close() })
	return database{g, e}
}

var (
	admin = weir.Caller{Role: "admin"}
	clerk = weir.Caller{Role: "clerk", Attrs: map[string]any{"tenant": 2}}
)

func shop(t testing.TB, money map[string]string) database {
	return open(t, testenv.Postgres(t, file("shop.sql")), weir.Config{
		Roles: map[string]weir.Role{
			"admin": {"*": {Read: "true"}},
			"clerk": {"SalesOrders": {Read: `"TenantId" = caller.tenant`}, "shop_buyers": {Read: "buyer_id < 2", Hide: []string{"tax_number"}}},
		},
		Tables:  map[string]weir.TableMeaning{"SalesOrders": {Money: money, Description: "Joins shop_buyers by BuyerId"}},
		Metrics: map[string]weir.Metric{"gift_count": {Table: "SalesOrders", SQL: `count(*) FILTER (WHERE "IsGift")`}},
	})
}

var money = map[string]string{"NetAmount": "CurrencyCode"}

func (db database) reference(t testing.TB, sql string) (rows [][]any, err error) {
	err = db.direct.Query(t.Context(), &engine.Statement{SQL: sql, Timezone: "UTC"}, func(row []any) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func rowTexts(rows [][]any) (texts []string) {
	for _, row := range rows {
		texts = append(texts, string(core.AppendRow(nil, row)))
	}
	return texts
}

func validate(schema, action []byte) error {
	c := jsonschema.NewCompiler()
	if err := c.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(schema)))); err != nil {
		return err
	}
	return must(c.Compile("schema.json")).Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(action))))
}

// roundTrip takes SQL to an action, through its stored form, to rows.
func (db database) roundTrip(t testing.TB, caller weir.Caller, sql string) (*weir.EncodedAction, *weir.Result, error) {
	encoded, err := db.EncodeAction(t.Context(), caller, weir.Request{SQL: sql})
	if err != nil {
		return nil, nil, err
	}
	if err := validate(encoded.Schema, encoded.Action); err != nil {
		t.Errorf("%s\n%s\ndoes not fit its schema: %.300v", sql, encoded.Action, err)
	}
	var stored weir.EncodedAction
	if err := json.Unmarshal(must(json.Marshal(encoded)), &stored); err != nil {
		t.Fatal(err)
	}
	result, err := db.RunAction(t.Context(), caller, stored)
	return encoded, result, err
}

func TestQueries(t *testing.T) {
	db := shop(t, nil)
	for _, sql := range lines("queries.sql") {
		want := rowTexts(must(db.reference(t, sql)))
		encoded, result, err := db.roundTrip(t, admin, sql)
		if err != nil {
			t.Errorf("%s: %v", sql, err)
			continue
		}
		if got := rowTexts(result.Rows); !slices.Equal(got, want) {
			t.Errorf("%s\n%s\ngot  %v\nwant %v", sql, encoded.Action, got, want)
		}

		// What a receipt shows must be the same query.
		actions := must(db.Actions(t.Context(), admin, "?", weir.ActionOptions{}))
		step := actions.Do(t.Context(), must(actions.Script(t.Context(), weir.Request{SQL: sql})))
		if shown, err := db.reference(t, step.SQL); step.Err != nil || err != nil || !slices.Equal(rowTexts(shown), want) {
			t.Errorf("%s is shown as %s: %v, %v", sql, step.SQL, step.Err, err)
		}
	}
}

func TestInexpressible(t *testing.T) {
	db := shop(t, nil)
	for sql, why := range map[string]string{
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n": "recursion",
		"SELECT buyer_id FROM shop_buyers ORDER BY 1 FETCH FIRST 1 ROW WITH TIES":                 "WITH TIES",
		"SELECT extra_doc->>'a' FROM shop_buyers":                                                 "->>",
		"SELECT random()":       "random",
		"SELECT 1 LIMIT 1 + 1":  "computed",
		"SELECT 1 LIMIT 0":      "from 1 to 200",
		"DELETE FROM staff_pay": "not_read_only",
	} {
		if _, _, err := db.roundTrip(t, admin, sql); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

func TestFullPageSaysThatItIsCut(t *testing.T) {
	_, result, err := shop(t, nil).roundTrip(t, admin, `SELECT "OrderId" FROM "SalesOrders" LIMIT 300`)
	if err != nil || len(result.Rows) != 200 || !result.Truncated {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestHandlesGrantNothing(t *testing.T) {
	db := shop(t, nil)
	encoded, all, err := db.roundTrip(t, admin, `SELECT count(*), metric('gift_count') FROM "SalesOrders" LEFT JOIN shop_buyers ON buyer_id = "BuyerId"`)
	if err != nil || !bytes.Contains(encoded.Action, []byte(`["metric","r1","m1"]`)) {
		t.Fatal(encoded, err)
	}
	own := must(db.RunAction(t.Context(), clerk, *encoded))
	if got := fmt.Sprint(all.Rows, own.Rows); got != "[[500 100]] [[101 20]]" {
		t.Errorf("got %s", got)
	}
}

// example has the handles of the published example, and some more, as an administrator would have been issued them.
func example(action string) weir.EncodedAction {
	handles := map[string]weir.Handle{
		"r1": {Table: "SalesOrders"}, "r2": {Table: "shop_buyers"}, "r3": {Table: "staff_pay"},
		"c9": {Of: "r2", Column: "buyer_id"}, "c12": {Of: "r2", Column: "tax_number"}, "c16": {Of: "r3", Column: "yearly_pay"},
		"v1": {Type: "text", Value: new("completed")}, "v2": {Type: "number", Value: new("1")}, "v3": {Type: "text", Value: new("done")},
	}
	for i, name := range []string{"OrderId", "BuyerId", "OrderStatus", "NetAmount", "CurrencyCode", "PlacedAt", "IsGift"} {
		handles[fmt.Sprint("c", i+1)] = weir.Handle{Of: "r1", Column: name}
	}
	return weir.EncodedAction{Handles: handles, Action: []byte(action)}
}

func TestExampleAsItStands(t *testing.T) {
	result := must(shop(t, money).RunAction(t.Context(), admin, example(file("example.json"))))
	if got := fmt.Sprint(result.Rows); got != "[[EUR 83 25937.50] [USD 84 26250.00]]" {
		t.Errorf("got %s", got)
	}
}

var realName = regexp.MustCompile(`SalesOrders|shop_buyers|OrderState|BuyerId|OrderStatus|NetAmount|CurrencyCode|PlacedAt|buyer_id|full_name|gift_count|(?i:tax.number|staff)`)

func TestRefusals(t *testing.T) {
	db := shop(t, money)
	valid := strings.Join(strings.Fields(file("example.json")), "")
	inner := regexp.MustCompile(`INNER\((null|\{.*?\})\)`)
	expand := strings.NewReplacer("FILTER", `["op","eq",["col","o","c3"],["param","v1"]]`, "SUM", `["agg","sum",[["col","o","c4"]],{"distinct":false,"filter":null,"order_by":[]}]`)
	cases := append(lines("refusals.txt"),
		"FILTER => "+strings.Repeat(`["not",`, 500)+"FILTER"+strings.Repeat("]", 500)+" => too_large => nested",
		`"with":[] => "with":[`+strings.Repeat(" ", 1<<20)+"] => too_large => bytes",
		"}}}} => }}}} {} => syntax => one JSON object")
	for _, line := range cases {
		c := strings.Split(inner.ReplaceAllString(expand.Replace(line), `{"with":[],"from":$1,"joins":[],"where":null,"group_by":{"mode":"plain","keys":[]},"having":null,`+
			`"select":[{"as":"x","expr":["null"]}],"distinct":{"mode":"none"},"set_ops":[],"order_by":[],"page":{"limit":200,"offset":0}}`), " => ")
		_, err := db.RunAction(t.Context(), clerk, example(strings.ReplaceAll(valid, c[0], c[1])))
		if err == nil || string(core.AsError(err).Code) != c[2] || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%.200s\ngot %v", line, err)
		} else if name := realName.FindString(err.Error()); name != "" && !strings.Contains(c[1], name) {
			t.Errorf("%s\nshows %s: %v", line, name, err)
		}
	}
	t.Logf("%d refusals", len(cases))
}

func TestPromptHasNoRealNames(t *testing.T) {
	db := shop(t, money)
	actions := must(db.Actions(t.Context(), clerk, "Gifts that ada berg or Bo bought?", weir.ActionOptions{Notes: "NetAmount excludes tax; see shop_buyers.full_name."}))
	actions.Do(t.Context(), `{"action":"catalog_search","arguments":{"text":"bo"}}`)
	turn := actions.Turn()
	text := fmt.Sprint(turn.Prompt(), turn.Messages, string(turn.Constraint.Schema), turn.Constraint.Grammar)
	if name := realName.FindString(text); name != "" || !strings.Contains(text, `"Ada Berg" (in c`) || strings.Contains(text, "100%") {
		t.Errorf("the model sees %q in:\n%s\n%v", name, turn.Prompt(), turn.Messages)
	}
}

func TestReceiptIsCapped(t *testing.T) {
	actions := must(shop(t, nil).Actions(t.Context(), admin, "?", weir.ActionOptions{}))
	actions.Do(t.Context(), must(actions.Script(t.Context(), weir.Request{SQL: `SELECT *, lpad('x', 5000) FROM "SalesOrders"`})))
	messages := actions.Turn().Messages
	if got := messages[len(messages)-1].Text; len(got) > 2000 || !strings.Contains(got, "more rows are not shown") || !strings.Contains(got, "more than this page") {
		t.Errorf("got %d bytes: %s", len(got), got)
	}
}
