package eval

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/weir/weir"
)

// Record teaches a model one action, in the chat format that trainers read.
type Record struct {
	ID       string    `json:"id"`
	Messages []Message `json:"messages"`
}

// Message is one turn of a Record.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Export turns a case into a record, once its action has run and given the rows that its SQL gives.
func Export(ctx context.Context, g *weir.Gateway, caller weir.Caller, database string, c Case) (Record, error) {
	question, request := strings.TrimSpace(c.Question+"\n"+c.Instructions), weir.Request{SQL: c.SQL, Database: database}
	if c.Question == "" {
		return Record{}, errors.New(`the case has no "question"`)
	}
	actions, err := g.Actions(ctx, caller, question, weir.ActionOptions{Notes: g.Notes(caller)})
	if err != nil {
		return Record{}, err
	}
	action, err := actions.Script(ctx, request)
	if err != nil {
		return Record{}, err
	}
	turn := actions.Turn()
	want, err := g.Query(ctx, caller, request)
	if err != nil {
		return Record{}, err
	}
	step := actions.Do(ctx, action)
	if step.Err != nil {
		return Record{}, step.Err
	}
	compare, got := Comparer{Columns: want.Columns}, step.Result
	switch {
	case got.Truncated || want.Truncated:
		return Record{}, errors.New("its rows do not fit in one page")
	case compare.Difference(got.Rows, want.Rows) != "", c.Ordered && !slices.EqualFunc(got.Rows, want.Rows, compare.Row):
		return Record{}, errors.New("the action gives other rows than the SQL, perhaps through ties or the clock")
	}
	// The worked examples before the question are left out: they would be most of every record.
	return Record{c.ID, []Message{{"system", turn.Prompt()}, {"user", turn.Messages[len(turn.Messages)-1].Text}, {"assistant", action}}}, nil
}
