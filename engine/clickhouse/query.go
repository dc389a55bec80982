package clickhouse

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/overhttp"
	"github.com/weir/weir/internal/core"
)

// settings go with every query, so that neither the server's defaults nor the user's profile changes an answer.
var settings = strings.Join([]string{
	// SQL's meaning.
	"enable_analyzer=1", "join_use_nulls=1", "group_by_use_nulls=1", "cast_keep_nullable=1", "transform_null_in=0",
	"union_default_mode=DISTINCT", "intersect_default_mode=DISTINCT", "except_default_mode=DISTINCT", "join_default_strictness=ALL",
	"aggregate_functions_null_for_empty=0", "empty_result_for_aggregation_by_empty_set=0", "count_distinct_implementation=uniqExact",
	"enable_positional_arguments=1", "use_variant_as_common_type=0", "enable_extended_results_for_datetime_functions=1",
	"allow_experimental_correlated_subqueries=1", "least_greatest_legacy_null_behavior=0", "precise_float_parsing=1",
	// A row that a merge has yet to replace is not counted twice, and a shard joins with all rows rather than its own.
	"final=1", "distributed_product_mode=global", "prefer_global_in_and_join=1", "skip_unavailable_shards=0",
	// Nothing runs on a branch that CASE does not take, or on the value that lies under a NULL, which may be a masked one.
	"short_circuit_function_evaluation=enable", "short_circuit_function_evaluation_for_nulls=1", "short_circuit_function_evaluation_for_nulls_threshold=0",
	// With this cache, a filter that once met no rows beside others has been seen to lose its rows for good.
	"use_query_condition_cache=0",
	// A limit is an error, and never a partial answer.
	"timeout_overflow_mode=throw", "read_overflow_mode=throw", "group_by_overflow_mode=throw", "sort_overflow_mode=throw", "result_overflow_mode=throw",
	"set_overflow_mode=throw", "join_overflow_mode=throw", "distinct_overflow_mode=throw", "transfer_overflow_mode=throw",
	"cancel_http_readonly_queries_on_client_close=1", "max_query_size=16777216", "max_recursive_cte_evaluation_depth=1000000", "use_query_cache=0",
	// Each line that starts with a bracket is a row, with every digit; an error is plain text.
	"default_format=JSONCompactEachRowWithNamesAndTypes", "http_write_exception_in_output_format=0", "date_time_output_format=simple",
	"output_format_json_quote_denormals=1", "output_format_decimal_trailing_zeros=1", "output_format_json_escape_forward_slashes=0",
}, "&")

// Query runs the statement in one request. Closing it is what stops the query on the server.
func (e *Engine) Query(ctx context.Context, st *engine.Statement, yield func(row []any) error) error {
	ctx, cancel := overhttp.Bounded(ctx, st)
	defer cancel()
	body, err := e.send(ctx, st)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	r, err := overhttp.NewReader(body, st)
	if err != nil {
		return err
	}
	types, err := readHeader(r, st.Types)
	for err == nil && r.PeekKind() == '[' {
		var row []any
		if row, err = r.Row(types); err == nil {
			if err := yield(row); err != nil {
				return err
			}
		}
	}
	if err == nil {
		if _, err = r.ReadToken(); errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
	}
	if known, ok := errors.AsType[*core.Error](err); ok {
		return known
	}
	if !errors.Is(err, engine.ErrRowTooLarge) {
		// A query that fails after its first rows has status 200, and its error follows them.
		if failure := exception(string(r.UnreadBuffer()) + readSome(body)); failure != nil {
			return failure
		}
	}
	return overhttp.Broken(ctx, err)
}

func (e *Engine) header() http.Header {
	header := http.Header{"User-Agent": {"weir"}, "Accept-Encoding": {"identity"}}
	if e.server.Password == "" {
		header.Set("X-ClickHouse-User", e.server.User)
	}
	return header
}

func (e *Engine) send(ctx context.Context, st *engine.Statement) (io.ReadCloser, error) {
	target, err := requestTarget(st)
	if err != nil {
		return nil, err
	}
	for {
		asks, suffix := !e.profileReadOnly.Load(), ""
		if asks {
			suffix = "&readonly=1"
		}
		response, err := e.server.Do(ctx, http.MethodPost, target+suffix, st.SQL, e.header())
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusOK {
			return response.Body, nil
		}
		text := readSome(response.Body)
		_ = response.Body.Close()
		if asks && refusesReadOnly.MatchString(text) {
			e.profileReadOnly.Store(true)
			continue
		}
		if failure := exception(text); failure != nil {
			return nil, failure
		}
		return nil, overhttp.StatusError(response.StatusCode, text)
	}
}

// The server's default limits on a URL and on one of its values.
const (
	maxTarget = 1 << 20
	maxValue  = 128 << 10
)

func requestTarget(st *engine.Statement) (string, error) {
	target := append(append(make([]byte, 0, 2048), "/?"...), settings...)
	target = strconv.AppendFloat(append(target, "&max_execution_time="...), st.Timeout.Seconds(), 'f', -1, 64)
	target = append(append(target, "&param_zone="...), url.QueryEscape(st.Timezone)...)
	for i, p := range st.Params {
		text, err := paramText(p, st.Timezone)
		if err != nil {
			return "", err
		}
		target = append(strconv.AppendInt(append(target, "&param_p"...), int64(i+1), 10), '=')
		if target = append(target, url.QueryEscape(text)...); len(text) > maxValue || len(target) > maxTarget {
			return "", core.Errorf(core.TooLarge, "the query's values are too long for ClickHouse")
		}
	}
	return string(target), nil
}

// readHeader passes the columns' names and types. It gives the types to decode by, which are the binder's if it has any.
func readHeader(r *overhttp.Reader, types []core.Type) ([]core.Type, error) {
	defer r.Uncap()()
	if err := r.SkipValue(); err != nil {
		return nil, err
	}
	if types != nil {
		return types, r.SkipValue()
	}
	var natives []string
	err := json.UnmarshalDecode(r.Decoder, &natives)
	for _, native := range natives {
		types = append(types, columnOf(native).Type)
	}
	return types, err
}

func readSome(body io.Reader) string {
	text, _ := io.ReadAll(io.LimitReader(body, 256<<10))
	return string(text)
}

// each runs one of the engine's own queries.
func (e *Engine) each(ctx context.Context, sql string, kinds []core.Kind, visit func(row []any)) error {
	st := &engine.Statement{SQL: sql, Timezone: "UTC", Timeout: time.Minute}
	for _, kind := range kinds {
		st.Types = append(st.Types, kind.Type())
	}
	return e.Query(ctx, st, func(row []any) error {
		visit(row)
		return nil
	})
}
