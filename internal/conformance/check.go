package conformance

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/eval"
	"github.com/weir/weir/internal/sqlstate"
)

// zones are the configured time zones that cases run in.
var zones = []string{"UTC", "Europe/Berlin"}

// checker runs a query through Weir on the engine, and as it stands on PostgreSQL.
type checker struct {
	*suite
	t    *testing.T
	zone string
	weir *weir.Gateway
}

func (s *suite) checker(t *testing.T, zone string) *checker {
	return &checker{s, t, zone, s.gateway(t, zone, weir.Limits{MaxRows: 100_000, MaxBytes: 1 << 26})}
}

func (c *checker) expected(sql string) (rows [][]any, err error) {
	sql += " -- " + c.zone // a kept statement has read its constants in the zone of its first run
	err = c.oracle.Query(c.t.Context(), &engine.Statement{SQL: sql, Timezone: c.zone, Timeout: time.Minute, MaxBytes: 1 << 26}, func(row []any) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// An outcome is how a case went. Later ones are worse.
type outcome int

const (
	same outcome = iota
	refused
	differs // as the engine publishes
	wrong
)

// check runs a case, and notes it under a name in the support table.
func (c *checker) check(group, name, sql string) {
	o, detail := c.judge(sql)
	c.report(group, name, sql, o, detail)
}

// report notes an outcome. The case's id is its name, a colon and its SQL.
func (c *checker) report(group, name, sql string, o outcome, detail string) {
	if o == wrong && c.excuse(name+": "+sql) != "" {
		o = differs
	}
	if c.support.note(group, name, o); o == wrong {
		c.t.Errorf("%s: %.700s\n\tin %s: %.700s", name, sql, c.zone, detail)
	}
}

// isArithmetic is true of overflow and division by zero, which stay each engine's own.
func isArithmetic(err error) bool {
	return err != nil && slices.ContainsFunc([]string{"22003", "22012", "22008", "22015"}, func(state string) bool {
		return core.AsError(err).Message == sqlstate.Error(state, nil).Message
	})
}

func isRefusal(err error) bool {
	// What the database itself turned down, Weir should have refused by name.
	return err != nil && core.AsError(err).Code == core.Unsupported && strings.Contains(err.Error(), " is not supported on ")
}

var sorted = regexp.MustCompile(`ORDER BY [^()]*$`)

func (c *checker) judge(sql string) (outcome, string) {
	want, wantErr := c.expected(sql)
	got, err := c.weir.Query(c.t.Context(), weir.Caller{}, weir.Request{SQL: sql})
	switch {
	case wantErr != nil && core.AsError(wantErr).Code != core.DataError && core.AsError(wantErr).Code != core.TooLarge:
		if isRefusal(err) || strings.Contains(fmt.Sprint(errors.Unwrap(wantErr)), "(SQLSTATE 0A000)") {
			return refused, ""
		}
		return wrong, fmt.Sprint("the case is not valid: ", errors.Unwrap(wantErr))
	case isRefusal(err), err != nil && core.AsError(err).Code == core.UnknownColumn && strings.Contains(sql, "FROM kinds"):
		return refused, err.Error()
	case wantErr != nil && err == nil && !strings.HasPrefix(errors.Unwrap(wantErr).Error(), "ERROR: date") && isArithmetic(wantErr):
		return same, ""
	case wantErr != nil && err == nil:
		return wrong, fmt.Sprintf("gives %.200s where PostgreSQL fails: %v", fmt.Sprint(got.Rows), errors.Unwrap(wantErr))
	case wantErr != nil && (core.AsError(err).Code == core.DataError || core.AsError(err).Code == core.TooLarge || core.AsError(err).Code == core.TypeMismatch):
		return same, ""
	case isArithmetic(err):
		return refused, err.Error()
	case err != nil:
		return wrong, fmt.Sprintf("fails: %v: %v", err, errors.Unwrap(err))
	}
	if inexact.MatchString(sql) {
		forgiveLastDigits(got.Rows, want)
	}
	compare := eval.Comparer{Columns: got.Columns, AcrossEngines: true}
	if difference := compare.Difference(got.Rows, want); difference != "" {
		return wrong, difference
	}
	if sorted.MatchString(sql) && !slices.EqualFunc(got.Rows, want, compare.Row) {
		return wrong, fmt.Sprintf("out of order: %v, not %v", got.Rows, want)
	}
	return same, ""
}

// inexact matches the functions that no two databases work out to the same last digits.
var inexact = regexp.MustCompile(`\b(exp|ln|log|log10|power|sqrt|corr|(stddev|var|covar|regr)_\w+)\(|\) \^ \(`)

// forgiveLastDigits gives a row's last cell the reference's value if eight digits agree. Rows pair by their first cell.
func forgiveLastDigits(got, want [][]any) {
	for _, row := range got {
		i, last := slices.IndexFunc(want, func(w []any) bool { return len(w) == 1 || core.CellText(w[0]) == core.CellText(row[0]) }), len(row)-1
		if i < 0 {
			continue
		}
		x, err1 := strconv.ParseFloat(core.CellText(row[last]), 64)
		y, err2 := strconv.ParseFloat(core.CellText(want[i][last]), 64)
		if err1 == nil && err2 == nil && math.Abs(x-y) <= 1e-8*math.Abs(y)+1e-9 {
			row[last] = want[i][last]
		}
	}
}

// sampleCount is the number of rows in samples.
const sampleCount = 64

// checkRows checks a query over samples, in which {rows} stands for a filter on n.
// A row that PostgreSQL fails on would hide the others, so some of those run alone.
func (c *checker) checkRows(group, name, template string) {
	over := func(rows []int) string {
		if len(rows) == sampleCount {
			return strings.ReplaceAll(template, "{rows}", "samples")
		}
		return strings.ReplaceAll(template, "{rows}", "(SELECT * FROM samples WHERE n IN ("+join(rows)+") LIMIT 99) samples")
	}
	var good, bad []int
	for n := range sampleCount {
		good = append(good, n)
	}
	if _, err := c.weir.Compile(c.t.Context(), weir.Caller{}, weir.Request{SQL: over(good)}); isRefusal(err) {
		c.support.note(group, name, refused)
		return
	}
	if _, err := c.expected(over(good)); err != nil {
		failures := map[string]bool{}
		good = slices.DeleteFunc(good, func(n int) bool {
			_, err := c.expected(over([]int{n}))
			if err != nil && !failures[err.Error()] {
				failures[err.Error()], bad = true, append(bad, n)
			}
			return err != nil
		})
	}
	var run func(rows []int, depth int)
	run = func(rows []int, depth int) {
		// One row that the engine refuses would hide the others too.
		if o, detail := c.judge(over(rows)); o != refused || len(rows) == 1 || depth == 3 {
			c.report(group, name, over(rows), o, detail)
		} else {
			run(rows[:len(rows)/2], depth+1)
			run(rows[len(rows)/2:], depth+1)
		}
	}
	if len(good) > 0 {
		run(good, 0)
	}
	for _, n := range bad {
		if o, detail := c.judge(over([]int{n})); o != same {
			c.report(group, name, over([]int{n}), o, detail)
		}
	}
}

func join(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, ",")
}

// constant writes a cell as an untyped literal.
func constant(cell any) string {
	if raw, ok := cell.([]byte); ok {
		return `'\x` + hex.EncodeToString(raw) + "'"
	}
	return "'" + strings.ReplaceAll(core.CellText(cell), "'", "''") + "'"
}
