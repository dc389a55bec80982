package duckdb

/*
extern void weirCompute(void *info, void *input, void *output);
extern void weirBounded(void *info, void *input, void *output);
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/weir/weir/internal/core"
)

// register gives DuckDB the functions that run in Go. Each takes any arguments.
func (c *conn) register() error {
	text, anything := mapping.CreateLogicalType(mapping.TypeVarchar), mapping.CreateLogicalType(mapping.TypeAny)
	list := mapping.CreateListType(text)
	defer mapping.DestroyLogicalType(&text)
	defer mapping.DestroyLogicalType(&anything)
	defer mapping.DestroyLogicalType(&list)
	for _, f := range []struct {
		name         string
		args, result mapping.LogicalType
		callback     unsafe.Pointer
	}{{"pg", anything, text, C.weirCompute}, {"pg_list", anything, list, C.weirCompute}, {"pg_bounded", text, text, C.weirBounded}} {
		function := mapping.CreateScalarFunction()
		mapping.ScalarFunctionSetName(function, f.name)
		mapping.ScalarFunctionSetVarargs(function, f.args)
		mapping.ScalarFunctionSetReturnType(function, f.result)
		mapping.ScalarFunctionSetSpecialHandling(function)
		mapping.ScalarFunctionSetFunction(function, f.callback)
		state := mapping.RegisterScalarFunction(c.handle, function)
		if mapping.DestroyScalarFunction(&function); state == mapping.StateError {
			return errors.New("DuckDB refused the function " + f.name)
		}
	}
	return nil
}

//export weirCompute
func weirCompute(info, input, output unsafe.Pointer) {
	defer report(info)
	computeChunk(mapping.DataChunk{Ptr: input}, mapping.Vector{Ptr: output})
}

//export weirBounded
func weirBounded(info, input, output unsafe.Pointer) {
	defer report(info)
	boundChunk(mapping.DataChunk{Ptr: input}, mapping.Vector{Ptr: output})
}

// report, deferred, hands a panic to DuckDB as the call's error, since it must not unwind through C.
func report(info unsafe.Pointer) {
	switch r := recover().(type) {
	case nil:
	case *core.Error:
		mapping.ScalarFunctionSetError(mapping.FunctionInfo{Ptr: info}, string(carry(r)))
	default:
		mapping.ScalarFunctionSetError(mapping.FunctionInfo{Ptr: info}, string(carry(core.AsError(errors.New("panic"))))+fmt.Sprint(r))
	}
}
