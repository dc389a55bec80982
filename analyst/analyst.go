package analyst

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/model"
)

// Reader is all that the analyst holds of a *weir.Gateway. Nothing on it writes.
type Reader interface {
	Config() *weir.Config
	Timezone() string
	Schema(ctx context.Context, caller weir.Caller, question string, budget int) (string, error)
	Notes(caller weir.Caller) string
	APIDocs(caller weir.Caller) string
	Tools(caller weir.Caller) []weir.Tool
	Call(ctx context.Context, caller weir.Caller, name string, args json.RawMessage) ([]byte, error)
	Compile(ctx context.Context, caller weir.Caller, request weir.Request) (*weir.Compiled, error)
	Query(ctx context.Context, caller weir.Caller, request weir.Request) (*weir.Result, error)
	GetAPI(ctx context.Context, caller weir.Caller, request weir.APIRequest) (*weir.APIReply, error)
	Actions(ctx context.Context, caller weir.Caller, question string, options weir.ActionOptions) (*weir.Actions, error)
}

// Options adjust an Analyst. Its limits and knowledge come from the Reader's Config.
type Options struct {
	// Now gives today's date. The default is time.Now.
	Now func() time.Time
}

// Analyst answers questions. It keeps nothing between them and is safe for concurrent use.
type Analyst struct {
	reader  Reader
	model   model.Model
	options Options
}

// New makes an Analyst. It does no work, so one can be made for each question.
func New(reader Reader, m model.Model, options Options) *Analyst {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Analyst{reader, m, options}
}

// maxQuestionBytes is far above what people type, and leaves room for a pasted query.
const maxQuestionBytes = 16 << 10

// Ask answers a question for a caller, after the turns in history. It tells onEvent, which may be nil,
// of its progress. The Answer is never nil: with an error, which is a *weir.Error, its Status is
// Failed and it has the receipts so far. The end of ctx stops the model call and the reads.
func (a *Analyst) Ask(ctx context.Context, caller weir.Caller, question string, history History, onEvent func(Event)) (*Answer, error) {
	start := time.Now()
	r := a.newRun(caller, strings.TrimSpace(question), history, onEvent)
	var (
		answer *Answer
		err    error
	)
	switch {
	case r.question == "":
		err = core.Errorf(core.InvalidRequest, "the question is empty")
	case len(r.question) > maxQuestionBytes:
		err = core.Errorf(core.TooLarge, "the question is over %d bytes", maxQuestionBytes)
	case holdsWrite(r.question):
		answer = r.finish(Refused, onlyReads)
	case a.reader.Config().Model.Mode == "actions":
		answer, err = r.act(ctx)
	default:
		answer, err = r.converse(ctx)
	}
	if err != nil {
		answer = r.finish(Failed, "")
		answer.Error = failure(ctx, err)
		err = answer.Error
	}
	answer.Usage = r.usage
	answer.Usage.DurationMS = time.Since(start).Milliseconds()
	return answer, err
}

// failure words an error for the caller. A provider's own words stay in its cause.
func failure(ctx context.Context, err error) *core.Error {
	switch ctx.Err() {
	case context.Canceled:
		return core.Errorf(core.Canceled, "the question was cancelled").Because(ctx.Err())
	case context.DeadlineExceeded:
		return core.Errorf(core.Timeout, "the question ran out of time").Because(ctx.Err())
	}
	if e, ok := errors.AsType[*model.Error](err); ok {
		code := map[model.Kind]core.Code{model.Slow: core.Timeout, model.RateLimited: core.Busy}[e.Kind]
		return core.Errorf(cmp.Or(code, core.Unavailable), "%s", e.Message).Hintf("%s", e.Hint).Because(e)
	}
	return core.AsError(err)
}

// run is one question in progress. Only the goroutine that called Ask changes it.
type run struct {
	*Analyst
	caller   weir.Caller
	question string
	history  History
	onEvent  func(Event)
	limits   weir.Limits
	today    time.Time

	receipts []Receipt // those of earlier turns, then from inherited on this question's
	// inherited counts the receipts of earlier turns, and lastID is the highest number that any has had.
	inherited, lastID int
	charts            []Chart
	usage             Usage
	calls             int
	spent             int // model calls before a fallback took over
	triedWrite        bool
	// doubted are the figures that the model was asked to repair, and doubtedAt the number of receipts then.
	doubted   []string
	doubtedAt int
}

func (a *Analyst) newRun(caller weir.Caller, question string, history History, onEvent func(Event)) *run {
	r := &run{Analyst: a, caller: caller, question: question, onEvent: onEvent, limits: a.reader.Config().Limits, today: a.options.Now().UTC()}
	if zone, err := time.LoadLocation(a.reader.Timezone()); err == nil {
		r.today = r.today.In(zone)
	}
	r.inherit(history)
	return r
}

func (r *run) emit(event Event) {
	if r.onEvent != nil {
		event.Step = r.usage.ModelCalls
		r.onEvent(event)
	}
}

// generate makes one model call and counts it.
func (r *run) generate(ctx context.Context, m model.Model, request model.Request) (model.Reply, error) {
	if err := ctx.Err(); err != nil {
		return model.Reply{}, err
	}
	r.usage.ModelCalls++
	r.emit(Event{Kind: Thinking})
	reply, err := m.Generate(ctx, request)
	r.usage.InputTokens += reply.Usage.InputTokens
	r.usage.CachedTokens += reply.Usage.CachedTokens
	r.usage.OutputTokens += reply.Usage.OutputTokens
	return reply, err
}

// finish makes the Answer: the text with its figures traced, and the receipts that it rests on.
func (r *run) finish(status Status, text string) *Answer {
	text = strings.ToValidUTF8(text, "\uFFFD") // or JSON would move the figures' places
	answer := &Answer{Status: status, Text: text, Receipts: []Receipt{}, Charts: append([]Chart{}, r.charts...), Figures: r.trace(text), Unverified: []string{}}
	named := map[string]bool{}
	for _, figure := range answer.Figures {
		named[figure.Receipt] = true
		if figure.Source == NoSource && !slices.Contains(answer.Unverified, figure.Text) {
			answer.Unverified = append(answer.Unverified, figure.Text)
		}
	}
	for _, chart := range r.charts {
		named[chart.Receipt] = true
	}
	for i, receipt := range slices.Backward(r.receipts) {
		if i >= r.inherited || named[receipt.ID] {
			answer.Receipts = append(answer.Receipts, receipt)
			for _, joined := range r.named(receipt.Query) {
				named[joined.ID] = true
			}
		}
	}
	slices.Reverse(answer.Receipts)
	return answer
}
