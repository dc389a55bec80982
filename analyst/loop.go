package analyst

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/model"
)

const (
	onlyReads  = "Weir only reads data, so nothing was changed."
	mustAnswer = "No more reads are possible. Answer now from the results above, and say what is missing."
)

// converse is the loop: at most max_steps model calls that may read, then one that must answer.
func (r *run) converse(ctx context.Context) (*Answer, error) {
	request, err := r.prompt(ctx)
	if err != nil {
		return nil, err
	}
	var draft *Answer // it stands if its repair comes to nothing
	for {
		request.MustCall = len(request.Messages) == 1 && !ordersChange(r.question)
		reply, err := r.generate(ctx, r.model, request)
		text := strings.TrimSpace(reply.Message.Text)
		next := model.Message{Role: model.User}
		if err == nil && len(reply.Message.Calls) > 0 {
			next.Results = r.perform(ctx, reply.Message.Calls, !request.NoCalls)
		}

		if err != nil || request.NoCalls || r.isFinal(text, next.Results) {
			var answer *Answer
			if err == nil {
				answer, err = r.conclude(reply, text)
			}
			switch {
			case draft != nil && ctx.Err() == nil && (err != nil || text == ""):
				return r.finish(draft.Status, draft.Text), nil
			case err != nil, draft != nil, request.NoCalls, answer.Status != Done, len(answer.Unverified) == 0:
				return answer, err
			}
			draft, next.Text = answer, r.doubt(answer)
		}

		if request.NoCalls = r.usage.ModelCalls-r.spent >= r.limits.MaxSteps; request.NoCalls {
			next.Text = strings.TrimSpace(next.Text + "\n" + mustAnswer)
		}
		request.Messages = append(request.Messages, reply.Message, next)
	}
}

// isFinal reports whether a reply is the answer. One that only draws charts is, if
// its text states a result and is not a mere "Let me draw that".
func (r *run) isFinal(text string, results []model.Result) bool {
	return results == nil ||
		!slices.ContainsFunc(results, func(result model.Result) bool { return result.Name != chartTool.Name || result.IsError }) &&
			slices.ContainsFunc(r.trace(text), func(f Figure) bool { return f.Source == FromCell })
}

var verdict = pattern(`^[\s*#>` + "`" + `]*(?:(REFUSED|(?i:refused)\**:)|CANNOT[_ ]ANSWER|(?i:cannot[_ ]answer)\**:)[\s*:.` + "`" + `]*`)

// conclude reads the model's last reply.
func (r *run) conclude(reply model.Reply, text string) (*Answer, error) {
	said := verdict().FindStringSubmatch(text)
	switch readNothing := len(r.receipts) == r.inherited; {
	case reply.Stop == model.Truncated:
		return nil, core.Errorf(core.Unavailable, "the model's reply was cut off at its token limit").Hintf("ask for less, or raise model.max_tokens")
	case reply.Stop == model.Refused:
		return r.finish(Refused, cmp.Or(text, "The model declined to answer.")), nil
	case said != nil && said[1] != "":
		return r.finish(Refused, cmp.Or(text[len(said[0]):], onlyReads)), nil
	case said != nil:
		return r.finish(CannotAnswer, cmp.Or(text[len(said[0]):], "The data does not hold the answer.")), nil
	case readNothing && (r.triedWrite || len(r.history) == 0 && ordersChange(r.question)):
		// A weak model may claim to have made the change, so its words are dropped.
		return r.finish(Refused, onlyReads), nil
	case text == "" && len(reply.Message.Calls) > 0:
		return r.finish(CannotAnswer, "The model used all its steps without reaching an answer."), nil
	case text == "":
		return nil, core.Errorf(core.Unavailable, "the model's reply was empty").Hintf("ask again, or choose another model")
	}
	return r.finish(Done, text), nil
}

// doubt gives the message that asks for a draft's one repair.
func (r *run) doubt(draft *Answer) string {
	r.doubted, r.doubtedAt = draft.Unverified, len(r.receipts)
	figures := strings.Join(draft.Unverified[:min(len(draft.Unverified), 20)], "; ")
	r.emit(Event{Kind: Repairing, Text: figures})
	return "No result holds these figures: " + figures + ". Compute them with a query, correct them, or leave them out. Then give the whole answer again."
}

// pattern compiles on first use, so that commands that ask nothing do not pay at their start.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
