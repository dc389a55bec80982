package trino

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/overhttp"
	"github.com/weir/weir/internal/core"
)

// Query runs the statement in a read-only transaction of its own.
func (e *Engine) Query(ctx context.Context, st *engine.Statement, yield func(row []any) error) error {
	ctx, cancel := overhttp.Bounded(ctx, st)
	defer cancel()
	sql, err := withParams(st)
	if err != nil {
		return err
	}
	begin := &run{Engine: e, st: &engine.Statement{Timezone: st.Timezone}, transaction: "NONE"}
	if err := begin.all(ctx, "START TRANSACTION READ ONLY"); err != nil {
		return err
	}
	if begin.started == "" {
		return core.Errorf(core.Unavailable, "the database did not start a read-only transaction")
	}
	defer e.later(func(ctx context.Context) {
		_ = (&run{Engine: e, st: begin.st, transaction: begin.started}).all(ctx, "ROLLBACK") // the server ends an idle one in any case
	})
	return (&run{Engine: e, st: st, types: st.Types, transaction: begin.started, yield: yield}).all(ctx, sql)
}

// later does what the caller need not wait for.
func (e *Engine) later(work func(context.Context)) {
	e.leaving.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		work(ctx)
	})
}

// withParams is the only way that Trino takes values: as literals after the statement, which stays one string.
func withParams(st *engine.Statement) (string, error) {
	if len(st.Params) == 0 {
		return st.SQL, nil
	}
	values := make([]string, len(st.Params))
	for i, p := range st.Params {
		text, err := paramText(p, st.Timezone)
		if err != nil {
			return "", err
		}
		values[i] = quoteValue(text)
	}
	return "EXECUTE IMMEDIATE '" + strings.ReplaceAll(st.SQL, "'", "''") + "' USING " + strings.Join(values, ", "), nil
}

// run is one statement on its way through its pages.
type run struct {
	*Engine
	st          *engine.Statement
	types       []core.Type
	transaction string
	yield       func([]any) error

	next    string // the path of the next page
	started string // the transaction that the statement began
}

func (r *run) all(ctx context.Context, sql string) error {
	defer func() {
		if next := r.next; next != "" {
			r.later(func(ctx context.Context) {
				if response, err := r.server.Do(ctx, http.MethodDelete, next, "", r.header()); err == nil {
					_ = response.Body.Close()
				}
			})
		}
	}()
	err := r.page(ctx, http.MethodPost, "/v1/statement", sql)
	for err == nil && r.next != "" {
		err = r.page(ctx, http.MethodGet, r.next, "")
	}
	return err
}

func (r *run) header() http.Header {
	header := http.Header{
		"X-Trino-User": {r.server.User}, "X-Trino-Source": {"weir"}, "X-Trino-Catalog": {r.catalog}, "X-Trino-Time-Zone": {r.st.Timezone},
		"X-Trino-Language": {"en-US"}, "X-Trino-Client-Capabilities": {"PARAMETRIC_DATETIME"}, "X-Trino-Transaction-Id": {r.transaction},
	}
	if r.st.Timeout > 0 {
		header.Set("X-Trino-Session", "query_max_run_time="+strconv.FormatInt(r.st.Timeout.Milliseconds()+1, 10)+"ms")
	}
	return header
}

// fetch asks again while a busy coordinator, or the balancer before it, says to.
func (r *run) fetch(ctx context.Context, method, target, body string) (*http.Response, error) {
	for tries := 1; ; tries++ {
		response, err := r.server.Do(ctx, method, target, body, r.header())
		if err != nil || response.StatusCode == http.StatusOK {
			return response, err
		}
		text, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
		_ = response.Body.Close()
		if status := response.StatusCode; tries == 5 || status < http.StatusBadGateway || status > http.StatusGatewayTimeout {
			return nil, overhttp.StatusError(status, string(text))
		}
		time.Sleep(time.Duration(tries) * 50 * time.Millisecond)
	}
}

func (r *run) page(ctx context.Context, method, target, body string) error {
	response, err := r.fetch(ctx, method, target, body)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	r.started = cmp.Or(response.Header.Get("X-Trino-Started-Transaction-Id"), r.started)
	in, err := overhttp.NewReader(response.Body, r.st)
	if err != nil {
		return err
	}
	var p struct {
		next    string
		failure *failure
	}
	_, err = in.ReadToken()
	for err == nil && in.PeekKind() != '}' {
		var name string
		if err = json.UnmarshalDecode(in.Decoder, &name); err != nil {
			break
		}
		if name == "data" && in.PeekKind() == '[' {
			if err := r.rows(ctx, in); err != nil {
				return err
			}
			continue
		}
		restore := in.Uncap()
		switch {
		case name == "nextUri":
			err = json.UnmarshalDecode(in.Decoder, &p.next)
		case name == "error":
			err = json.UnmarshalDecode(in.Decoder, &p.failure)
		case name == "columns" && r.types == nil:
			err = r.columns(in)
		default:
			err = in.SkipValue()
		}
		restore()
	}
	// Only the path is followed, so that the credential goes to no host but the configured one.
	next, badNext := url.Parse(p.next)
	if err = cmp.Or(err, badNext); err != nil {
		return overhttp.Broken(ctx, err)
	}
	_, _ = io.Copy(io.Discard, response.Body)
	if r.next = ""; p.next != "" {
		r.next = next.RequestURI()
	}
	if p.failure != nil {
		return p.failure.worded()
	}
	return nil
}

func (r *run) columns(in *overhttp.Reader) error {
	var columns []struct {
		Type string `json:"type"`
	}
	err := json.UnmarshalDecode(in.Decoder, &columns)
	for _, c := range columns {
		r.types = append(r.types, columnOf(c.Type).Type)
	}
	return err
}

func (r *run) rows(ctx context.Context, in *overhttp.Reader) error {
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != ']' {
		var row []any
		if row, err = in.Row(r.types); err == nil && r.yield != nil {
			if err := r.yield(row); err != nil {
				return err
			}
		}
	}
	if err == nil {
		if _, err = in.ReadToken(); err == nil {
			return nil
		}
	}
	if known, ok := errors.AsType[*core.Error](err); ok {
		return known
	}
	return overhttp.Broken(ctx, err)
}

// each runs one of the engine's own queries, whose columns are texts.
func (e *Engine) each(ctx context.Context, sql string, columns int, visit func(row []any)) error {
	st := &engine.Statement{SQL: sql, Types: slices.Repeat([]core.Type{core.Text.Type()}, columns), Timezone: "UTC", Timeout: 5 * time.Minute}
	return e.Query(ctx, st, func(row []any) error {
		visit(row)
		return nil
	})
}
