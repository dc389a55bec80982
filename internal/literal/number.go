package literal

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
)

// maxExponent keeps a short literal from becoming a very long one.
const maxExponent = 1000

var (
	decimal   = regexp.MustCompile(`^[+-]?(?:\d+(?:\.(\d*))?|\.(\d+))(?:[eE]([+-]?\d+))?$`)
	notFinite = regexp.MustCompile(`(?i)^(nan|[+-]?inf(inity)?)$`)
)

// NumberKind is the type that PostgreSQL gives a number as written: the first of
// integer, bigint and numeric that holds it.
func NumberKind(text string) core.Kind {
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return core.Numeric
	case n != int64(int32(n)):
		return core.Int8
	}
	return core.Int4
}

func number(kind core.Kind, text string) (string, error) {
	if kind <= core.Int8 {
		n, err := strconv.ParseInt(text, 10, 16<<(kind-core.Int2))
		return valid(strconv.FormatInt(n, 10), err == nil)
	}
	parts := decimal.FindStringSubmatch(text)
	if parts == nil {
		if notFinite.MatchString(text) {
			return "", ErrUnusual
		}
		return "", ErrInvalid
	}
	if kind != core.Numeric {
		bits := 32 << (kind - core.Float4)
		f, err := strconv.ParseFloat(text, bits)
		return valid(strconv.FormatFloat(f, 'g', -1, bits), err == nil)
	}
	exponent, _ := strconv.Atoi(parts[3]) // absent is 0, and too long is the largest int
	if len(text) > maxExponent || exponent > maxExponent || exponent < -maxExponent {
		return "", ErrInvalid
	}
	value, _ := new(big.Rat).SetString(strings.TrimPrefix(text, "+"))
	return value.FloatString(max(0, len(parts[1])+len(parts[2])-exponent)), nil
}
