// Package weir lets a language model work on live data with no way to change it
// or to see more than its caller may.
//
// What a model writes is never run. A [Gateway] rebuilds each query as a typed
// tree, checks it against the caller's view of the database, and prints fresh,
// parameterised SQL with the caller's row rules and masks at every scan.
//
// Give [New] an engine and a policy, hand [Gateway.Tools] to a model, and pass
// the model's tool calls to [Gateway.Call].
package weir

import (
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/policy"
)

type (
	// Caller is who a query runs for: an ID, a Role, and the Attrs that rules read
	// as caller.NAME. The host program establishes it; a model never chooses it.
	Caller = core.Caller

	// Result is the answer to a query: Columns, positional Rows, Truncated and Warnings.
	Result = core.Result
	// Column is the Name and Type of one column of a Result.
	Column = core.Column
	// Warning says that a result may not be what the query's author meant.
	Warning = core.Warning
	// Inline is a small table of values (Name, Columns, Rows) that comes with a Request.
	Inline = compile.Inline

	// Error is what a caller is told: a Code, a Message and a Hint, all safe to show
	// to that caller. Find it with errors.As. Its Unwrap gives the underlying cause,
	// which is for the operator alone.
	Error = core.Error
	// Code is the stable name of a kind of Error.
	Code = core.Code

	// Role maps "orders", "sales.orders", "shop/orders" or "*" to what may be done
	// there. A table that no key matches is invisible.
	Role = policy.Role
	// Access is what a role may do with one table. Its rules (Read, Create, Update,
	// Delete) and masks are SQL expressions over the table's columns and caller.NAME.
	Access = policy.Access
	// TableMeaning is what the operator knows of a table and its catalog does not say.
	TableMeaning = policy.TableMeaning
	// Relation declares a foreign key that the database does not.
	Relation = policy.Relation
	// Metric is a named aggregate over one table.
	Metric = policy.Metric
)

// Refusals: nothing ran, and the same request will be refused again.
const (
	Syntax          = core.Syntax
	UnknownTable    = core.UnknownTable
	UnknownColumn   = core.UnknownColumn
	UnknownFunction = core.UnknownFunction
	Ambiguous       = core.Ambiguous
	TypeMismatch    = core.TypeMismatch
	Grouping        = core.Grouping
	Unsupported     = core.Unsupported
	NotReadOnly     = core.NotReadOnly
	TooLarge        = core.TooLarge
	MixedCurrency   = core.MixedCurrency
	FanOut          = core.FanOut
	Forbidden       = core.Forbidden
	InvalidRequest  = core.InvalidRequest
	Conflict        = core.Conflict
)

// Failures: the request was accepted and did not finish.
const (
	Timeout     = core.Timeout
	Canceled    = core.Canceled
	DataError   = core.DataError
	Unavailable = core.Unavailable
	Busy        = core.Busy
	Internal    = core.Internal
	// OutcomeUnknown means that a write may or may not have been committed.
	OutcomeUnknown = core.OutcomeUnknown
)
