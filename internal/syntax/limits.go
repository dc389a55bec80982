package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/internal/core"
)

// The limits on a query, in any language. docs/language.md states them.
const (
	MaxBytes   = 256 << 10
	MaxNesting = 100  // brackets inside brackets
	MaxChain   = 4000 // operators, joins and set operations applied one upon another
)

// CheckText refuses text that no reader should be given.
func CheckText(text string) *core.Error {
	if len(text) > MaxBytes {
		return core.Errorf(core.TooLarge, "the query is %d bytes long, and the limit is %d", len(text), MaxBytes)
	}
	// The SQL parser would stop there and ignore the rest.
	if i := strings.IndexByte(text, 0); i >= 0 {
		return core.Errorf(core.Syntax, "the query holds a NUL byte").Hintf("remove it; a file saved as UTF-16 must be saved as UTF-8").At(core.Pos(i + 1))
	}
	if !utf8.ValidString(text) {
		return core.Errorf(core.Syntax, "the query is not valid UTF-8").Hintf("save it as UTF-8")
	}
	return nil
}

// TooDeep is the error for a query past MaxNesting or MaxChain.
func TooDeep() *core.Error {
	return core.Errorf(core.TooLarge, "the query is nested too deeply").
		Hintf("the limits are %d levels of brackets and %d chained operators", MaxNesting, MaxChain)
}
