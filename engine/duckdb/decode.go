package duckdb

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
)

// decoder turns DuckDB's column vectors into rows of cells.
type decoder struct {
	types    []core.Type
	zone     *time.Location
	interval func(months, days int32, micros int64) any
	maxBytes int
	left     int // of maxBytes, in this row; below zero, nothing more is copied
	err      error
}

// reader gives a vector's cell at a position.
type reader func(i int) any

func newDecoder(st *engine.Statement) *decoder {
	d := &decoder{types: st.Types, maxBytes: st.MaxBytes}
	d.interval = func(months, days int32, micros int64) any { return iso.Interval(months, days, micros) }
	if d.maxBytes <= 0 {
		d.maxBytes = math.MaxInt
	}
	if d.zone, d.err = iso.Zone(st.Timezone); d.err != nil {
		d.err = core.Errorf(core.DataError, "the time zone is not known").Because(d.err)
	}
	return d
}

func (d *decoder) chunk(chunk mapping.DataChunk, yield func([]any) error) error {
	columns := make([]reader, mapping.DataChunkGetColumnCount(chunk))
	for i := range columns {
		var want core.Kind
		if i < len(d.types) {
			want = d.types[i].Kind
		}
		columns[i] = d.vector(mapping.DataChunkGetVector(chunk, mapping.IdxT(i)), want)
	}
	if d.err != nil {
		return d.err
	}
	for i := range int(mapping.DataChunkGetSize(chunk)) {
		row := make([]any, len(columns))
		d.left = d.maxBytes
		for j, column := range columns {
			row[j] = column(i)
		}
		if d.left < 0 {
			return engine.ErrRowTooLarge
		}
		if err := yield(row); err != nil {
			return err
		}
	}
	return nil
}

func at[T any](data unsafe.Pointer, i int) *T {
	var zero T
	return (*T)(unsafe.Add(data, uintptr(i)*unsafe.Sizeof(zero)))
}

func isNull(validity unsafe.Pointer, i int) bool {
	return validity != nil && *at[uint64](validity, i/64)>>(i%64)&1 == 0
}

func (d *decoder) vector(v mapping.Vector, want core.Kind) reader {
	t := mapping.VectorGetColumnType(v)
	defer mapping.DestroyLogicalType(&t)
	read, valid := d.values(v, t, want), mapping.VectorGetValidity(v)
	if valid == nil {
		return read
	}
	return func(i int) any {
		if isNull(valid, i) {
			return nil
		}
		return read(i)
	}
}

func (d *decoder) values(v mapping.Vector, t mapping.LogicalType, want core.Kind) reader {
	data, id := mapping.VectorGetData(v), mapping.GetTypeId(t)
	if read := integers(id, data); read != nil {
		if want == core.Numeric {
			return decimals(read, 0)
		}
		return read
	}
	switch id {
	case mapping.TypeSQLNull:
		return func(int) any { return nil }
	case mapping.TypeBoolean:
		return func(i int) any { return *at[bool](data, i) }
	case mapping.TypeFloat:
		return func(i int) any { return core.WidenFloat(*at[float32](data, i)) }
	case mapping.TypeDouble:
		return func(i int) any { return *at[float64](data, i) }
	case mapping.TypeDecimal:
		return decimals(integers(mapping.DecimalInternalType(t), data), int(mapping.DecimalScale(t)))
	case mapping.TypeVarchar:
		if want == core.JSON || want == core.JSONB || want == core.Untyped && mapping.LogicalTypeGetAlias(t) == "JSON" {
			return func(i int) any { return json.RawMessage(d.text(data, i)) }
		}
		return func(i int) any { return strings.Clone(d.text(data, i)) }
	case mapping.TypeBlob:
		return func(i int) any { return []byte(d.text(data, i)) }
	case mapping.TypeEnum:
		index, labels := integers(mapping.EnumInternalType(t), data), make([]any, mapping.EnumDictionarySize(t))
		for i := range labels {
			labels[i] = mapping.EnumDictionaryValue(t, mapping.IdxT(i))
		}
		return func(i int) any { return labels[index(i).(int64)] }
	case mapping.TypeUUID:
		return func(i int) any {
			w := at[[2]uint64](data, i) // stored with its top bit flipped, to sort as a signed number
			b := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, w[1]^1<<63), w[0])
			return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case mapping.TypeList:
		child := d.vector(mapping.ListVectorGetChild(v), want)
		return func(i int) any { return d.list(child, at[[2]int](data, i)[0], at[[2]int](data, i)[1]) }
	case mapping.TypeArray:
		child, n := d.vector(mapping.ArrayVectorGetChild(v), want), int(mapping.ArrayTypeArraySize(t))
		return func(i int) any { return d.list(child, i*n, n) }
	}
	return d.times(id, data)
}

func (d *decoder) times(id mapping.Type, data unsafe.Pointer) reader {
	moments := func(from func(int64) time.Time, write func(time.Time) string) reader {
		return func(i int) any {
			n := *at[int64](data, i)
			return endless(n, math.MaxInt64, write(from(n).UTC()))
		}
	}
	switch id {
	case mapping.TypeDate:
		return func(i int) any {
			days := int64(*at[int32](data, i))
			return endless(days, math.MaxInt32, iso.Date(time.Unix(days*86400, 0).UTC()))
		}
	case mapping.TypeTimestampS:
		return moments(func(n int64) time.Time { return time.Unix(n, 0) }, iso.Timestamp)
	case mapping.TypeTimestampMS:
		return moments(time.UnixMilli, iso.Timestamp)
	case mapping.TypeTimestamp:
		return moments(time.UnixMicro, iso.Timestamp)
	case mapping.TypeTimestampNS:
		return moments(func(n int64) time.Time { return time.Unix(0, n) }, iso.Timestamp)
	case mapping.TypeTimestampTZ:
		return moments(time.UnixMicro, func(t time.Time) string { return iso.Timestamptz(t, d.zone) })
	case mapping.TypeTime:
		return func(i int) any { return iso.Time(time.Duration(*at[int64](data, i)) * time.Microsecond) }
	case mapping.TypeTimeNS:
		return func(i int) any { return iso.Time(*at[time.Duration](data, i)) }
	case mapping.TypeInterval:
		return func(i int) any { return d.interval(mapping.IntervalMembers(at[mapping.Interval](data, i))) }
	}
	d.err = core.Errorf(core.Unsupported, "a column has a type that Weir cannot read").Hintf("cast it to text")
	return nil
}

func endless(n, limit int64, finite string) string {
	switch n {
	case limit:
		return iso.Infinity
	case -limit:
		return iso.NegInfinity
	}
	return finite
}

// borrow gives a string in DuckDB's memory. Up to 12 bytes follow their length; more lie behind a pointer.
func borrow(data unsafe.Pointer, i int) string {
	s := unsafe.Pointer(at[[16]byte](data, i))
	n := int(*(*uint32)(s))
	if n <= 12 {
		return unsafe.String(at[byte](s, 4), n)
	}
	return unsafe.String(*at[*byte](s, 1), n)
}

func (d *decoder) text(data unsafe.Pointer, i int) string {
	s := borrow(data, i)
	if d.left -= len(s); d.left < 0 {
		return ""
	}
	return s
}

func (d *decoder) list(child reader, first, n int) any {
	if d.left -= n; d.left < 0 {
		return nil
	}
	cells := make([]any, n)
	for i := range cells {
		cells[i] = child(first + i)
	}
	return cells
}

func narrow[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](data unsafe.Pointer) reader {
	return func(i int) any { return int64(*at[T](data, i)) }
}

// integers reads int64s, or strings beyond them. It is nil for other types.
func integers(id mapping.Type, data unsafe.Pointer) reader {
	wide := func(high *big.Int, low uint64) any {
		n := high.Lsh(high, 64).Add(high, new(big.Int).SetUint64(low))
		if n.IsInt64() {
			return n.Int64()
		}
		return n.String()
	}
	switch id {
	case mapping.TypeTinyInt:
		return narrow[int8](data)
	case mapping.TypeSmallInt:
		return narrow[int16](data)
	case mapping.TypeInteger:
		return narrow[int32](data)
	case mapping.TypeBigInt:
		return narrow[int64](data)
	case mapping.TypeUTinyInt:
		return narrow[uint8](data)
	case mapping.TypeUSmallInt:
		return narrow[uint16](data)
	case mapping.TypeUInteger:
		return narrow[uint32](data)
	case mapping.TypeUBigInt:
		return func(i int) any { return wide(new(big.Int), *at[uint64](data, i)) }
	case mapping.TypeUHugeInt:
		return func(i int) any { return wide(new(big.Int).SetUint64(*at[uint64](data, 2*i+1)), *at[uint64](data, 2*i)) }
	case mapping.TypeHugeInt:
		return func(i int) any {
			w := at[[2]int64](data, i)
			if w[1] == w[0]>>63 {
				return w[0]
			}
			return wide(big.NewInt(w[1]), uint64(w[0]))
		}
	}
	return nil
}

func decimals(unscaled reader, scale int) reader {
	return func(i int) any {
		cell := unscaled(i)
		text, ok := cell.(string)
		if !ok {
			text = strconv.FormatInt(cell.(int64), 10)
		}
		if scale == 0 {
			return text
		}
		digits := strings.TrimPrefix(text, "-")
		sign := text[:len(text)-len(digits)]
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		return sign + digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
}
