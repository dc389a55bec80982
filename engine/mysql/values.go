package mysql

import (
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/literal"
)

// arguments are a statement's parameters as the driver takes them, and its time zone.
func arguments(st *engine.Statement) (args []any, zone *time.Location, err error) {
	defer core.Catch(&err)
	if zone, err = iso.Zone(st.Timezone); err != nil {
		return nil, nil, core.AsError(err)
	}
	if _, rest, converts := strings.Cut(st.SQL, zoneMark); converts && !strings.HasPrefix(rest, st.Timezone+"*/") {
		return nil, nil, core.AsError(fmt.Errorf("the statement was not printed for the time zone %s", st.Timezone))
	}
	for _, p := range st.Params {
		switch v := compute.Read(p.Type, p.Text, zone).(type) {
		case bool, int64, float64, string, []byte:
			args = append(args, v)
		case literal.Interval:
			args = append(args, packInterval(v))
		default:
			args = append(args, compute.Write(p.Type, v))
		}
	}
	return args, zone, nil
}

// columnKinds type the columns of a statement that has no Types.
var columnKinds = map[string]core.Kind{
	"TINYINT": core.Int8, "SMALLINT": core.Int8, "MEDIUMINT": core.Int8, "INT": core.Int8, "BIGINT": core.Int8, "YEAR": core.Int8,
	"DECIMAL": core.Numeric, "FLOAT": core.Float4, "DOUBLE": core.Float8, "DATE": core.Date, "DATETIME": core.Timestamp,
	"TIMESTAMP": core.Timestamptz, "TIME": core.Time, "JSON": core.JSON, "BLOB": core.Bytes, "BINARY": core.Bytes, "VARBINARY": core.Bytes,
}

// newDecoder returns what reads the present row.
func newDecoder(rows *sql.Rows, st *engine.Statement, zone *time.Location) (func() ([]any, error), error) {
	types := st.Types
	if types == nil {
		columns, err := rows.ColumnTypes()
		if err != nil {
			return nil, translate(err)
		}
		for _, c := range columns {
			types = append(types, columnKinds[strings.TrimPrefix(c.DatabaseTypeName(), "UNSIGNED ")].Type())
		}
	}
	places := make([]any, len(types))
	return func() (row []any, err error) {
		defer core.Catch(&err)
		row = make([]any, len(types))
		for i := range row {
			places[i] = &row[i]
		}
		if err := rows.Scan(places...); err != nil {
			return nil, translate(err)
		}
		size := 0
		for i, v := range row {
			raw, _ := v.([]byte)
			if size += len(raw); st.MaxBytes > 0 && size > st.MaxBytes {
				return nil, engine.ErrRowTooLarge
			}
			row[i] = decode(types[i], v, zone)
		}
		return row, nil
	}, nil
}

// decode goes by the binder's type, since the server may give a sum of integers as a decimal, or a date as text.
func decode(t core.Type, v any, zone *time.Location) any {
	var text string
	switch v := v.(type) {
	case nil:
		return nil
	case int64:
		if t.IsInteger() {
			return v
		}
		text = strconv.FormatInt(v, 10)
	case float32:
		return decode(t, float64(v), zone)
	case float64:
		if t.IsFloat() {
			return compute.Cell(t, v, zone)
		}
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case []byte:
		if t.Kind == core.Bytes {
			return v
		}
		text = string(v)
	default:
		text = fmt.Sprint(v)
	}
	return decodeText(t, text, zone)
}

func decodeText(t core.Type, text string, zone *time.Location) any {
	switch t.Kind {
	case core.Bool:
		return trimFraction(text) != "0"
	case core.Int2, core.Int4, core.Int8:
		if n, err := strconv.ParseInt(trimFraction(text), 10, 64); err == nil {
			return n
		}
		return trimFraction(text) // an unsigned one beyond int64
	case core.Numeric:
		if trimFraction(text) == "-0" {
			text = text[1:]
		}
		if point := strings.IndexByte(text, '.'); point >= 0 && len(text)-point > 30 { // a quotient
			return trimFraction(text)
		}
	case core.Time:
		return trimFraction(text)
	case core.Date, core.Timestamp, core.Timestamptz:
		if moment, err := time.Parse(time.DateTime, text); err == nil {
			return compute.Cell(t, moment, zone)
		}
		return strings.Replace(trimFraction(text), " ", "T", 1) // a date, or a zero one as it is stored
	case core.Interval:
		return compute.Cell(t, unpackInterval(trimFraction(text)), zone)
	case core.Float4, core.Float8, core.JSON, core.JSONB:
		return compute.Cell(t, compute.Read(t, text, zone), zone)
	case core.Bytes:
		return []byte(text)
	}
	return text
}

func trimFraction(text string) string {
	if !strings.Contains(text, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
