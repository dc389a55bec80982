package weir

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/action"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/model"
)

// ActionKind is one of the four actions.
type ActionKind = action.Kind

// The actions.
const (
	CatalogSearch  = action.Search
	WarehouseQuery = action.Query
	AnswerAction   = action.Answer
	ReturnToBase   = action.Return
)

// ActionOptions adjust the prompt of one question. The zero value will do.
type ActionOptions struct {
	// Now is when "last 7 days" counts from. The default is time.Now().
	Now time.Time
	// Notes and Examples teach the model. An example that this caller cannot run is left out.
	Notes    string
	Examples []Example
	// Earlier retells the conversation so far. The values that it states get handles.
	Earlier string
	// Receipts is how many receipts the conversation has had, so that new ids follow theirs.
	Receipts int
	// Admit, if set, runs before each query, so that a server can make it wait its turn.
	Admit func(context.Context) (release func(), err error)
}

// Actions is one question of one caller in the action language: its handles and
// its conversation. Send Turn to a model and give the reply to Do, until a Step
// is Final. It is not safe for concurrent use. See docs/actions.md.
type Actions struct {
	gateway *Gateway
	caller  Caller
	handles *action.Handles
	request model.Request
	admit   func(context.Context) (func(), error)

	receipts   int
	queries    []string // that have run, as SQL
	tried      bool
	concluding bool
}

// Step is what came of one reply.
type Step struct {
	// Kind is empty if the reply was not a valid action.
	Kind ActionKind
	// Err says, in handles, why the action was refused or its query failed. The next Turn tells the model.
	Err *Error
	// Final means that the question has ended, in an answer or a return_to_base.
	Final bool
	// Text is the words searched for, the answer, or why there is none.
	Text   string
	Reason string   // of a return_to_base
	Cites  []string // the receipts of an answer

	// SQL is a warehouse_query as a person would write it. It has real names, so keep it from the model.
	SQL      string
	Database string
	Result   *Result
	Receipt  string // the id under which the model sees Result
}

// Turn is the next request: the prompt, with the JSON Schema and the GBNF of the actions that may come now.
func (s *Actions) Turn() model.Request {
	kinds := slices.DeleteFunc(slices.Clone(action.Kinds), func(kind ActionKind) bool { return s.bar(kind) != nil })
	request := s.request
	request.Messages = slices.Clone(request.Messages)
	request.Constraint = &model.Constraint{Schema: s.handles.Schema(kinds...), Grammar: s.handles.Grammar(kinds...)}
	return request
}

// bar says why this kind of action may not come now, or is nil.
func (s *Actions) bar(kind ActionKind) *Error {
	switch reads := kind == action.Search || kind == action.Query; {
	case reads && s.concluding:
		return core.Errorf(core.InvalidRequest, "no more reads are possible").Hintf("use answer or return_to_base")
	case kind == action.Query && !s.handles.HasTables():
		return core.Errorf(core.InvalidRequest, "no table has a handle yet").Hintf("use catalog_search")
	case kind == action.Answer && s.handles.Receipts() == nil:
		return core.Errorf(core.InvalidRequest, "an answer needs a result to cite").Hintf("use warehouse_query")
	case kind == action.Return && !s.tried && !s.concluding:
		return core.Errorf(core.InvalidRequest, "return_to_base comes only after a real try").Hintf("use catalog_search or warehouse_query")
	}
	return nil
}

// Tell adds a remark to the next Turn.
func (s *Actions) Tell(text string) {
	if last := &s.request.Messages[len(s.request.Messages)-1]; last.Role == model.User {
		last.Text = strings.TrimSpace(last.Text) + "\n" + text
	} else {
		s.request.Messages = append(s.request.Messages, model.Message{Role: model.User, Text: text})
	}
}

// Conclude allows only answer and return_to_base from now on.
func (s *Actions) Conclude() {
	if !s.concluding {
		s.concluding = true
		s.Tell("No more reads are possible. Answer now.")
	}
}

// Do checks a model's reply and carries it out.
func (s *Actions) Do(ctx context.Context, reply string) Step {
	// A model that no grammar holds tends to put its JSON in a fence.
	reply = strings.TrimSpace(strings.TrimPrefix(strings.Trim(strings.TrimSpace(reply), "`"), "json"))
	s.request.Messages = append(s.request.Messages, model.Message{Role: model.Assistant, Text: catalog.Cut(reply, 16<<10)})
	step, told, err := s.do(ctx, reply)
	if err != nil {
		step.Err = s.handles.Reword(step.Database, core.AsError(err))
		told = "Refused: " + catalog.Cut(step.Err.Error(), 1000)
	}
	if !step.Final {
		s.Tell(told)
	}
	return step
}

func (s *Actions) do(ctx context.Context, reply string) (step Step, told string, err error) {
	defer settle(&err)
	a, err := s.handles.Read([]byte(reply))
	if a != nil {
		step = Step{Kind: a.Kind, Text: a.Text, Reason: a.Reason, Cites: a.Receipts, Database: a.Database}
	}
	if err != nil {
		return step, "", err
	}
	if barred := s.bar(a.Kind); barred != nil {
		return step, "", barred
	}
	switch a.Kind {
	case action.Search:
		s.tried = true
		told, err = s.search(ctx, a.Text)
	case action.Query:
		s.tried = true
		told, err = s.query(ctx, a, &step)
	default:
		step.Final = true
	}
	return step, told, err
}

func (s *Actions) query(ctx context.Context, a *action.Action, step *Step) (told string, err error) {
	if step.SQL = a.SQL(); slices.Contains(s.queries, step.SQL) {
		s.concluding = true // a small model would repeat itself to the last step
		return "", core.Errorf(core.InvalidRequest, "this query has already run").Hintf("answer from its result")
	}
	if step.Result, err = s.run(ctx, actionJob(a)); err != nil {
		return "", err
	}
	s.receipts++
	s.queries, step.Receipt = append(s.queries, step.SQL), "result_"+strconv.Itoa(s.receipts)
	return s.handles.Receipt(step.Receipt, a, step.Result), nil
}

func (s *Actions) run(ctx context.Context, j job) (*Result, error) {
	if s.admit != nil {
		release, err := s.admit(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	return s.gateway.collect(ctx, s.caller, j)
}

// actionJob compiles the action's tree against the caller's view as it is then, like any other query.
func actionJob(a *action.Action) job {
	return job{
		text: a.SQL(), database: a.Database, env: compile.Env{MaxRows: action.MaxPage},
		compile: func(env compile.Env, _ string) (*compile.Query, error) { return compile.Tree(env, a.Query) },
	}
}
