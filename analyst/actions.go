package analyst

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/action"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/model"
)

// WithFallback pairs a model with a second one, which works with tools and gets
// the questions that the first hands back in actions mode.
func WithFallback(m, fallback model.Model) model.Model { return paired{m, fallback} }

type paired struct {
	model.Model
	fallback model.Model
}

// act is the loop in actions mode: at most max_steps actions that may read, then one that must end.
func (r *run) act(ctx context.Context) (*Answer, error) {
	actions, err := r.reader.Actions(ctx, r.caller, r.question, r.actionOptions())
	if err != nil {
		return nil, err
	}
	var draft *Answer // it stands if its repair comes to nothing
	for {
		last := r.usage.ModelCalls >= r.limits.MaxSteps
		if last {
			actions.Conclude()
		}
		reply, err := r.generate(ctx, r.model, actions.Turn())
		var step weir.Step
		switch {
		case err != nil && (draft == nil || ctx.Err() != nil):
			return nil, err
		case reply.Stop == model.Refused:
			return r.conclude(reply, "")
		case err == nil:
			step = r.step(ctx, actions, reply)
		}

		switch {
		case (last || step.Final) && (step.Reason == action.AsksForChange || len(r.history) == 0 && ordersChange(r.question)):
			// A weak model may claim to have made the change, so its words are dropped.
			return r.finish(Refused, onlyReads), nil
		case step.Final && step.Kind == weir.AnswerAction:
			answer, err := r.conclude(reply, strings.TrimSpace(step.Text))
			if err != nil || last || draft != nil || answer.Status != Done || len(answer.Unverified) == 0 {
				return answer, err
			}
			draft = answer
			actions.Tell(r.doubt(answer))
		case draft != nil && (err != nil || last || step.Final):
			return r.finish(draft.Status, draft.Text), nil
		case last || step.Final:
			return r.handBack(ctx, step)
		}
	}
}

func (r *run) actionOptions() weir.ActionOptions {
	topic := r.topic()
	options := weir.ActionOptions{Now: r.today, Receipts: r.lastID, Notes: r.reader.Notes(r.caller)}
	if len(options.Notes) > r.limits.NotesBytes {
		options.Notes, _ = r.notes(topic)
	}
	options.Examples = r.closestExamples(topic)
	// Earlier receipts have real names in them, so only the words are retold.
	for _, turn := range r.history {
		options.Earlier += "Q: " + turn.Question + "\nA: " + turn.Answer.Text + "\n"
	}
	return options
}

// step carries out a reply, and reports it like a tool call.
func (r *run) step(ctx context.Context, actions *weir.Actions, reply model.Reply) weir.Step {
	start := time.Now()
	step := actions.Do(ctx, reply.Message.Text)
	if step.Final {
		return step
	}
	out := outcome{took: time.Since(start)}
	switch {
	case step.Kind == "" && reply.Stop == model.Truncated:
		out.err = core.Errorf(core.TooLarge, "the action was cut off at the model's token limit")
	case step.Err != nil:
		out.err = step.Err
	case step.Result != nil:
		out.receipt = newReceipt(step.SQL, step.Result)
		out.receipt.Database = step.Database
	}
	tool := cmp.Or(map[weir.ActionKind]string{weir.WarehouseQuery: "query", weir.CatalogSearch: "find_tables"}[step.Kind], "action")
	r.calls++
	r.usage.Reads++
	r.emit(Event{Kind: Calling, Call: r.calls, Tool: tool, Text: cmp.Or(step.SQL, step.Text)})
	r.settle(r.calls, out, &model.Result{Name: tool})
	return step
}

// handBack ends a question that the model gave up on, or passes it to the fallback.
func (r *run) handBack(ctx context.Context, step weir.Step) (*Answer, error) {
	switch pair, ok := r.model.(paired); {
	case ok:
		r.Analyst, r.spent = New(r.reader, pair.fallback, r.options), r.usage.ModelCalls
		return r.converse(ctx)
	case step.Final:
		return r.finish(CannotAnswer, step.Text), nil
	}
	return r.finish(CannotAnswer, "The model used all its steps without reaching an answer."), nil
}
