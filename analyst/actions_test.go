package analyst_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir/analyst"
	"github.com/weir/weir/model"
	. "github.com/weir/weir/model/modeltest"
)

// Ana's handles: r1 customers (c1 id, c2 tenant, c3 name, c4 region), r2 orders (c5 id, c6 tenant, c7 customer, c8 status, c9 total).
func sumAction(where string) Step {
	return Say(`{"action":"warehouse_query","arguments":{"query":{"with":[],"from":{"scan":"r2","as":"o"},"joins":[],"where":` + where +
		`,"group_by":{"mode":"plain","keys":[]},"having":null,"select":[{"as":"n","expr":["agg","sum",[["col","o","c9"]],{"distinct":false,"filter":null,"order_by":[]}]}],` +
		`"distinct":{"mode":"none"},"set_ops":[],"order_by":[],"page":{"limit":200,"offset":0}}}}`)
}

func answerAction(text string) Step {
	return Say(fmt.Sprintf(`{"action":"answer","arguments":{"text":%q,"receipts":["result_1"]}}`, text))
}

func giveUp(reason string) Step {
	return Say(`{"action":"return_to_base","arguments":{"reason":"` + reason + `","detail":"No such data."}}`)
}

var searchAction = Say(`{"action":"catalog_search","arguments":{"text":"othe"}}`)

func lastText(request model.Request) string { return request.Messages[len(request.Messages)-1].Text }

func TestActions(t *testing.T) {
	c := config()
	c.Model.Mode, c.Limits.MaxSteps = "actions", 4
	g := open(t, c, "shop", shop)
	paid := sumAction(`["op","eq",["col","o","c8"],["param","v7"]]`)

	t.Run("two calls, and no real name", func(t *testing.T) {
		answer, requests := ask(t, g, "What is the total of paid orders?", nil, paid, answerAction("1,250.50 in all."))
		if answer.Status != analyst.Done || len(answer.Unverified) > 0 || len(requests) != 2 || !strings.Contains(answer.Receipts[0].Query, "o.status = 'paid'") {
			t.Errorf("got %+v", answer)
		}
		if !strings.Contains(lastText(requests[0]), `v7 "paid" (in c8)`) || strings.Contains(requests[0].Constraint.Grammar, "return_to_base") {
			t.Errorf("the first turn is %q", lastText(requests[0]))
		}
		if leak := regexp.MustCompile(`customer_id|tenant_id|(?i:ssn|secret)`).FindString(fmt.Sprint(requests[1], *requests[1].Constraint)); leak != "" {
			t.Errorf("the model saw %s", leak)
		}
	})
	t.Run("errors are in handles", func(t *testing.T) {
		_, requests := ask(t, g, "Total of paid orders?", nil, sumAction(`["op","eq",["col","o","c3"],["param","v7"]]`), Say("SELECT 1"), paid, answerAction("1250.5"))
		if got := lastText(requests[1]); !strings.Contains(got, `c3 belongs to r1, but "o" is r2`) {
			t.Errorf("got %q", got)
		}
	})
	t.Run("a figure gets one repair", func(t *testing.T) {
		answer, _ := ask(t, g, "Total of paid orders?", nil, paid, answerAction("999"), answerAction("998"))
		if fmt.Sprint(answer.Unverified) != "[998]" {
			t.Errorf("got %+v", answer)
		}
	})
	t.Run("giving up needs a try, and a search sees only the caller's rows", func(t *testing.T) {
		answer, requests := ask(t, g, "Who is best?", nil, giveUp("no_data"), searchAction, giveUp("no_data"))
		if answer.Status != analyst.CannotAnswer || !strings.Contains(lastText(requests[1]), "after a real try") || strings.Contains(lastText(requests[2]), "OTHER") {
			t.Errorf("got %+v after %q", answer, lastText(requests[2]))
		}
	})
	t.Run("a request for a change is refused", func(t *testing.T) {
		for _, end := range []Step{giveUp("asks_for_change"), answerAction("Done, it is cancelled.")} {
			if answer, _ := ask(t, g, "Cancel order 2", nil, sumAction("null"), end); answer.Status != analyst.Refused {
				t.Errorf("got %+v", answer)
			}
		}
	})
	t.Run("the steps run out", func(t *testing.T) {
		answer, requests := ask(t, g, "Who is best?", nil, searchAction, searchAction, searchAction, searchAction, searchAction)
		if answer.Status != analyst.CannotAnswer || strings.Contains(string(requests[4].Constraint.Schema), "catalog_search") {
			t.Errorf("got %+v", answer)
		}
	})
	t.Run("the fallback takes over", func(t *testing.T) {
		small := New(searchAction, searchAction, searchAction, giveUp("cannot_express"))
		large := New(Use(SQL("SELECT count(*) FROM orders")), Say("There are 3."))
		answer, err := analyst.New(g, analyst.WithFallback(small, large), analyst.Options{}).Ask(t.Context(), ana, "How many orders?", nil, nil)
		if err != nil || answer.Text != "There are 3." || answer.Usage.ModelCalls != 6 || large.Requests()[1].NoCalls {
			t.Errorf("got %+v, %v", answer, err)
		}
	})
}
