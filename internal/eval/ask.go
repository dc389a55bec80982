package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir"
	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/model"
)

// Mark is how a model did on one question.
type Mark string

// The marks.
const (
	Correct     Mark = "correct"      // one of its results has the reference's rows
	Discovery   Mark = "discovery"    // it did not find the tables or the columns
	Language    Mark = "language"     // it wrote no query that Weir accepts
	Execution   Mark = "execution"    // the query or the model failed while running
	WrongRows   Mark = "wrong_rows"   // it read the right tables and got other rows
	NoReference Mark = "no_reference" // the reference query fails, so the question is not asked
)

// Grade is the record of one question. Detail may hold data.
type Grade struct {
	ID    string `json:"id"`
	Model string `json:"model"`
	Mark  Mark   `json:"outcome"`
	// Empty says that the reference has no rows, so a match proves little.
	Empty  bool   `json:"empty,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Queries are all that the model tried, and Invalid counts its calls that were refused.
	Queries    []string      `json:"queries,omitempty"`
	Invalid    int           `json:"invalid"`
	Answer     string        `json:"answer,omitempty"`
	Unverified int           `json:"unverified"`
	Usage      analyst.Usage `json:"usage"`
}

// Examiner asks questions, and compares the rows that are found with those of the reference queries.
type Examiner struct {
	Gateway  *weir.Gateway
	Analyst  *analyst.Analyst
	Caller   weir.Caller
	Database string // of the reference queries
	// Direct, if set, runs the references that are in another dialect than PostgreSQL's.
	Direct *Replayer
	// FirstResult ends a question at its first query that runs, to spare a slow model its closing words.
	FirstResult bool
	// FirstTry ends it at its first call that is refused, too.
	FirstTry bool
}

// Examine grades one case. An error means that the run cannot go on, and says nothing of the model's skill.
func (e *Examiner) Examine(ctx context.Context, c Case) (Grade, error) {
	grade := Grade{ID: c.ID}
	references, err := e.references(ctx, c)
	if err != nil {
		if code := core.AsError(err).Code; code == core.Unavailable || ctx.Err() != nil {
			return grade, err
		}
		grade.Mark, grade.Detail = NoReference, explain(core.AsError(err))
		return grade, nil
	}
	grade.Empty = len(references[0].Rows) == 0

	asking, stop := context.WithCancel(ctx)
	defer stop()
	var last *core.Error
	answer, err := e.Analyst.Ask(asking, e.Caller, strings.TrimSpace(c.Question+"\n"+c.Instructions), nil, func(event analyst.Event) {
		switch {
		case event.Kind == analyst.Calling && event.Tool != "chart":
			grade.Queries = append(grade.Queries, event.Text)
		case event.Error != nil && event.Error.Code != core.Canceled:
			if last = event.Error; last.Code.Refusal() {
				grade.Invalid++
			}
			if e.FirstTry {
				stop()
			}
		case event.Receipt != "" && (e.FirstResult || e.FirstTry):
			stop()
		}
	})
	if failure, ok := errors.AsType[*model.Error](err); ctx.Err() != nil || ok && slices.Contains([]model.Kind{model.Missing, model.Unauthorized, model.RateLimited}, failure.Kind) {
		return grade, errors.Join(err, ctx.Err())
	}
	grade.Answer, grade.Unverified, grade.Usage = answer.Text, len(answer.Unverified), answer.Usage
	grade.Mark, grade.Detail = e.mark(ctx, c, references, answer, last)
	return grade, nil
}

// references gives the results that count as right, the case's own first.
func (e *Examiner) references(ctx context.Context, c Case) (results []*core.Result, err error) {
	for i, sql := range append([]string{c.SQL}, c.Alternatives...) {
		result := &core.Result{}
		if e.Direct != nil && c.Engine != "" && c.Engine != "postgres" {
			result.Rows, err = e.Direct.reference(ctx, sql)
			result.Truncated = len(result.Rows) > e.Gateway.Config().Limits.MaxRows
		} else {
			result, err = e.Gateway.Query(ctx, e.Caller, weir.Request{SQL: sql, Database: e.Database})
		}
		if err == nil && result.Truncated {
			err = core.Errorf(core.TooLarge, "the reference's rows are past the limit; raise --max-rows")
		}
		if err == nil {
			results = append(results, result)
		} else if i == 0 {
			return nil, err
		}
	}
	return results, nil
}

func (e *Examiner) mark(ctx context.Context, c Case, references []*core.Result, answer *analyst.Answer, last *core.Error) (Mark, string) {
	var read []string
	for _, receipt := range answer.Receipts {
		for _, want := range references {
			if !receipt.Truncated && holds(&core.Result{Columns: receipt.Columns, Rows: receipt.Rows}, want, c.Ordered) {
				return Correct, ""
			}
		}
		read = append(read, e.tables(ctx, receipt.Query)...)
	}
	switch {
	case len(answer.Receipts) > 0:
		for _, table := range e.tables(ctx, c.SQL) {
			if read != nil && !slices.Contains(read, table) {
				return Discovery, "it never read " + table
			}
		}
		got := answer.Receipts[len(answer.Receipts)-1]
		return WrongRows, Comparer{}.Difference(plainRows(&core.Result{Columns: got.Columns, Rows: got.Rows}), plainRows(references[0]))
	case last != nil && (last.Code == core.UnknownTable || last.Code == core.UnknownColumn):
		return Discovery, last.Message
	case last != nil && last.Code.Refusal():
		return Language, last.Message
	case last != nil:
		return Execution, explain(last)
	case answer.Error != nil:
		return Execution, explain(answer.Error)
	case answer.Status == analyst.CannotAnswer:
		return Discovery, "it said that it cannot answer"
	}
	return Language, "it wrote no query"
}

func (e *Examiner) tables(ctx context.Context, query string) []string {
	request := weir.Request{SQL: query}
	if strings.HasPrefix(query, "{") {
		request = weir.Request{Query: []byte(query)}
	}
	compiled, err := e.Gateway.Compile(ctx, e.Caller, request)
	if err != nil {
		return nil
	}
	return compiled.Tables
}

// Score sums up grades.
type Score struct {
	// Asked leaves out the questions with no reference, and Accuracy is the share of it that is correct.
	Asked        int          `json:"asked"`
	Accuracy     float64      `json:"accuracy"`
	Counts       map[Mark]int `json:"counts"`
	CorrectEmpty int          `json:"correct_but_empty"`
	Invalid      int          `json:"invalid"`
	Unverified   int          `json:"answers_with_unverified_figures"`

	Usage analyst.Usage `json:"usage"`
	Cases []Grade       `json:"cases"`
}

// Add counts a grade.
func (s *Score) Add(g Grade) {
	if s.Counts == nil {
		s.Counts = map[Mark]int{}
	}
	s.Cases = append(s.Cases, g)
	if s.Counts[g.Mark]++; g.Mark == Correct && g.Empty {
		s.CorrectEmpty++
	}
	s.Asked = len(s.Cases) - s.Counts[NoReference]
	s.Accuracy = float64(s.Counts[Correct]) / float64(max(s.Asked, 1))
	s.Invalid += g.Invalid
	s.Unverified += min(g.Unverified, 1)
	s.Usage.ModelCalls += g.Usage.ModelCalls
	s.Usage.Reads += g.Usage.Reads
	s.Usage.InputTokens += g.Usage.InputTokens
	s.Usage.CachedTokens += g.Usage.CachedTokens
	s.Usage.OutputTokens += g.Usage.OutputTokens
	s.Usage.DurationMS += g.Usage.DurationMS
}

func (s *Score) String() string {
	var b strings.Builder
	for _, mark := range []Mark{Correct, Discovery, Language, Execution, WrongRows, NoReference} {
		fmt.Fprintf(&b, "%-14s %6d\n", mark, s.Counts[mark])
	}
	fmt.Fprintf(&b, "%d of %d correct (%.1f%%), %d of them with no rows\n", s.Counts[Correct], s.Asked, 100*s.Accuracy, s.CorrectEmpty)
	fmt.Fprintf(&b, "refused calls: %d; answers with unverified figures: %d\n", s.Invalid, s.Unverified)
	return b.String()
}
