package duckdb

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/sqlstate"
)

// maxChunkBytes bounds what one call makes of 2,048 rows. DuckDB's memory limit does not count it.
const maxChunkBytes = 64 << 20

// goCall is the form of a call of package compute. It gives text, or a list of texts for an array.
func goCall(name string, args []core.Type, result core.Type, modifiers ...int) string {
	form := "pg(" + quote(compute.Signature(name, args, result, modifiers)) + ", current_setting('TimeZone')"
	if len(args) > 0 {
		form += ", {*}"
	}
	if result.Array {
		return asList(form + ")")
	}
	return form + ")"
}

func asList(call string) string { return "pg_list" + call[strings.IndexByte(call, '('):] }

func computeChunk(chunk mapping.DataChunk, out mapping.Vector) {
	size := int(mapping.DataChunkGetSize(chunk))
	if size == 0 {
		return
	}
	d := newDecoder(&engine.Statement{Timezone: "UTC"})
	d.left, d.interval = d.maxBytes, func(months, days int32, micros int64) any {
		return literal.Interval{Months: int64(months), Days: int64(days), Micros: micros}
	}
	readers := make([]reader, mapping.DataChunkGetColumnCount(chunk))
	for i := range readers {
		readers[i] = d.vector(mapping.DataChunkGetVector(chunk, mapping.IdxT(i)), core.Text)
	}
	zone, err := iso.Zone(readers[1](0).(string))
	if err = cmp.Or(d.err, err); err != nil {
		panic(core.AsError(err))
	}
	name, call := compute.ParseSignature(readers[0](0).(string))
	call.Env, call.Args = &compute.Env{Zone: zone}, make([]any, len(call.Types))
	f, w := compute.Find(name, call.Types), writer{t: call.Result}
	for row := range size {
		for i, t := range call.Types {
			call.Args[i] = value(t, readers[2+i](row))
		}
		result := f(call)
		if rows, ok := result.([]any); ok && name != "cast" && call.Modifiers != nil { // one column of several
			for i := range rows {
				rows[i] = rows[i].([]any)[call.Modifiers[0]]
			}
		}
		w.write(out, row, result)
	}
}

// value turns a cell into package compute's form.
func value(t core.Type, cell any) any {
	switch v := cell.(type) {
	case []any:
		for i := range v {
			v[i] = value(t.Elem(), v[i])
		}
	case float64:
		if t.Kind == core.Float4 {
			return float64(float32(v))
		}
	case string:
		if t.IsMoment() {
			v = strings.Replace(v, "T", " ", 1)
		}
		if t.Kind != core.JSONB { // which has its one spelling already
			return compute.Read(t, v, time.UTC)
		}
	}
	return cell
}

// writer writes results as text that DuckDB's casts read.
type writer struct {
	t     core.Type
	bytes int
}

func (w *writer) write(out mapping.Vector, row int, result any) {
	var text string
	switch v := result.(type) {
	case nil:
		mapping.VectorEnsureValidityWritable(out)
		mapping.ValiditySetRowInvalid(mapping.VectorGetValidity(out), mapping.IdxT(row))
		return
	case []any:
		first := int(mapping.ListVectorGetSize(out))
		w.spend(16 * len(v))
		mapping.ListVectorReserve(out, mapping.IdxT(first+len(v)))
		mapping.ListVectorSetSize(out, mapping.IdxT(first+len(v)))
		*at[[2]int](mapping.VectorGetData(out), row) = [2]int{first, len(v)}
		elements := mapping.ListVectorGetChild(out)
		for i, element := range v {
			if _, nested := element.([]any); nested {
				panic(sqlstate.Error("0A000", nil))
			}
			w.write(elements, first+i, element)
		}
		return
	case string:
		if text = strings.ToValidUTF8(v, "\ufffd"); strings.Contains(text, "\x00") {
			panic(sqlstate.Error("22021", nil))
		}
	case int64:
		text = strconv.FormatInt(v, 10)
	case []byte:
		if text = strings.ReplaceAll(fmt.Sprintf(" % X", v), " ", `\x`); len(v) == 0 {
			text = ""
		}
	default:
		if text = compute.Write(w.t.Elem(), v); w.t.Kind == core.Timestamptz {
			text += "+00"
		}
	}
	w.spend(len(text))
	mapping.VectorAssignStringElement(out, mapping.IdxT(row), text)
}

func (w *writer) spend(bytes int) {
	if w.bytes += bytes; w.bytes > maxChunkBytes {
		panic(sqlstate.Error("54000", nil))
	}
}

// boundChunk passes texts through, unless they are too long: a || a, thirty times over, would fill the memory.
func boundChunk(chunk mapping.DataChunk, out mapping.Vector) {
	in := mapping.DataChunkGetVector(chunk, 0)
	data, validity, w := mapping.VectorGetData(in), mapping.VectorGetValidity(in), writer{}
	for row := range int(mapping.DataChunkGetSize(chunk)) {
		if !isNull(validity, row) {
			w.spend(len(borrow(data, row)))
		}
	}
	mapping.VectorReferenceVector(out, in)
}

// carried starts the failure that brings an error of ours back through DuckDB.
const carried = "weir:"

func carry(err *core.Error) []byte {
	text, _ := json.Marshal(err) // strings cannot fail
	return append([]byte(carried), text...)
}
