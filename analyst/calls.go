package analyst

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/model"
)

// readTools are the gateway's tools that the analyst offers and calls, whatever else the gateway has.
var readTools = []string{"find_tables", "describe_tables", "query", "get_api"}

// outcome is what a call gave: a receipt, text or an error.
type outcome struct {
	receipt *Receipt
	text    []byte
	err     error
	took    time.Duration
}

// perform answers every call of a step. The reads run side by side. Charts come after
// them, so that one may draw a result of the same step.
func (r *run) perform(ctx context.Context, calls []model.Call, mayRead bool) []model.Result {
	results := make([]model.Result, len(calls))
	pending := make([]chan outcome, len(calls))
	first, reads := r.calls+1, 0
	r.calls += len(calls)
	for i, call := range calls {
		results[i] = model.Result{CallID: call.ID, Name: call.Name}
		if call.Name == chartTool.Name {
			continue
		}
		if reads++; !mayRead || reads > r.limits.MaxCallsPerStep {
			err := core.Errorf(core.TooLarge, "not run: a step has at most %d reads", r.limits.MaxCallsPerStep).Hintf("ask again in the next step")
			results[i].Text, results[i].IsError = string(weir.ErrorJSON(err)), true
			continue
		}
		brief, read := r.plan(call)
		r.usage.Reads++
		r.emit(Event{Kind: Calling, Call: first + i, Tool: call.Name, Text: brief})
		pending[i] = make(chan outcome, 1)
		go func() {
			start := time.Now()
			out := read(ctx)
			out.took = time.Since(start)
			pending[i] <- out
		}()
	}
	// In the order of the calls, so that the receipts' ids do not depend on timing.
	for i, done := range pending {
		if done != nil {
			r.settle(first+i, <-done, &results[i])
		}
	}
	for i, call := range calls {
		if call.Name == chartTool.Name {
			chart, err := r.addChart(call.Args)
			r.emit(Event{Kind: Calling, Call: first + i, Tool: call.Name, Text: cmp.Or(chart.Title, chart.Type)})
			r.settle(first+i, outcome{text: []byte("The chart is shown with your answer."), err: err}, &results[i])
		}
	}
	return results
}

// plan reads a call's arguments. It gives the call in brief, and its work, which leaves the run unchanged.
func (r *run) plan(call model.Call) (brief string, read func(context.Context) outcome) {
	var err error
	switch call.Name {
	case "query":
		var request weir.Request
		if request, err = weir.ParseRequest(call.Args); err == nil {
			text := cmp.Or(request.SQL, string(request.Query))
			earlier := r.named(text)
			return text, func(ctx context.Context) outcome { return r.query(ctx, request, text, earlier) }
		}
	case "get_api":
		var request weir.APIRequest
		if request, err = weir.ParseAPIRequest(call.Args); err == nil {
			return request.API + " " + request.Path, func(ctx context.Context) outcome { return r.getAPI(ctx, request) }
		}
	case "write":
		err = core.Errorf(core.NotReadOnly, "you can only read")
	default:
		if !slices.Contains(readTools, call.Name) {
			err = core.Errorf(core.InvalidRequest, "there is no tool %.80q", call.Name).Hintf("use query")
		}
	}
	return catalog.Shorten(string(call.Args), 200), func(ctx context.Context) (out outcome) {
		if out.err = err; err == nil {
			out.text, out.err = r.reader.Call(ctx, r.caller, call.Name, call.Args)
		}
		return out
	}
}

// query runs a query with the earlier results that it names as tables, if they are whole.
func (r *run) query(ctx context.Context, request weir.Request, text string, earlier []Receipt) outcome {
	var cut []string
	for _, receipt := range earlier {
		if receipt.Truncated {
			cut = append(cut, receipt.ID)
		} else if len(receipt.Columns) > 0 {
			request.Inline = append(request.Inline, weir.Inline{Name: receipt.ID, Columns: receipt.Columns, Rows: receipt.Rows})
		}
	}
	result, err := r.reader.Query(ctx, r.caller, request)
	if err != nil {
		if cut != nil && core.AsError(err).Code == core.UnknownTable {
			err = core.Errorf(core.TooLarge, "%s is only part of its data, so it cannot be used as a table", strings.Join(cut, ", ")).
				Hintf("read it again with a filter or an aggregate that lets it come whole, or say that the data is incomplete")
		}
		return outcome{err: err}
	}
	receipt := newReceipt(text, result)
	receipt.Database = request.Database
	return outcome{receipt: receipt}
}

func (r *run) getAPI(ctx context.Context, request weir.APIRequest) outcome {
	reply, err := r.reader.GetAPI(ctx, r.caller, request)
	if err != nil {
		return outcome{err: err}
	}
	receipt := newReceipt(reply.Request, &reply.Table)
	receipt.API, receipt.Body = reply.API, reply.Rest
	return outcome{receipt: receipt}
}

// settle records an outcome, and words it for the model.
func (r *run) settle(call int, out outcome, result *model.Result) {
	event := Event{Kind: Returned, Call: call, Tool: result.Name, DurationMS: out.took.Milliseconds()}
	switch {
	case out.err != nil:
		event.Error = core.AsError(out.err)
		r.triedWrite = r.triedWrite || event.Error.Code == core.NotReadOnly
		result.Text, result.IsError = string(weir.ErrorJSON(out.err)), true
	case out.receipt != nil:
		out.receipt.DurationMS = event.DurationMS
		r.record(out.receipt)
		event.Receipt, event.Rows = out.receipt.ID, len(out.receipt.Rows)
		result.Text, _ = out.receipt.excerpt(r.limits)
	default:
		result.Text = string(out.text)
	}
	r.emit(event)
}
